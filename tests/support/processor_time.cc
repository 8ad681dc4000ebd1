#include "tests/support/processor_time.h"

#include <cstdint>
#include <ctime>

#ifdef _WIN32
#include <windows.h>
#endif

namespace ONNX_LIGHT_NAMESPACE::test {

double ProcessorSeconds() {
#ifdef _WIN32
  // There, clock() also counts the time in which other programs run.
  FILETIME unused;
  FILETIME user;
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &unused, &user);
  return static_cast<double>(uint64_t{user.dwHighDateTime} << 32 | user.dwLowDateTime) * 1e-7;
#else
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
#endif
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
