// Loads two plugins that each embed onnxlight, and closes each while the other is still in use.
#include <dlfcn.h>

#include <cstdio>
#include <thread>

namespace {

bool Works(void* plugin) {
  constexpr int kNodes = 30000;
  auto* count =
      reinterpret_cast<int (*)(int)>(plugin != nullptr ? dlsym(plugin, "CountNodes") : nullptr);
  return count != nullptr && count(kNodes) == kNodes;
}

}  // namespace

int main(int argc, char** argv) {
  bool fine = argc == 3;
  for (const int scope : {RTLD_LOCAL, RTLD_GLOBAL}) {
    // The thread ends after its plugins are gone, which is when a thread_local would strike.
    std::thread([&] {
      if (!fine) return;
      void* first = dlopen(argv[1], RTLD_NOW | scope);
      void* second = dlopen(argv[2], RTLD_NOW | scope);
      fine = Works(first) && Works(second) && dlclose(first) == 0 && Works(second) &&
             dlclose(second) == 0;
    }).join();
  }
  std::puts(fine ? "both plugins worked" : "a plugin failed");
  return fine ? 0 : 1;
}
