#include "onnxlight/system/cgroup.h"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "onnxlight/system/error.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// Empty if it cannot be read. These files do not tell their size.
std::string ReadSetting(const std::string& folder, const char* name) {
  const std::string path = Concat({folder, "/", name});
  std::string text;
  if (Stat(path).kind != FileInfo::kRegular) return text;
  try {
    File file = File::OpenToRead(path);
    char buffer[4096];
    while (const size_t count = file.Read(buffer, sizeof buffer)) text.append(buffer, count);
  } catch (const Error&) {
    text.clear();
  }
  return text;
}

// Returns the text up to the separator, and leaves what follows it.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

bool IsListed(std::string_view name, std::string_view list) {
  while (!list.empty()) {
    if (TakeUntil(list, ',') == name) return true;
  }
  return false;
}

// 0 for "max" and -1, which both stand for no limit.
uint64_t LimitIn(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// The list of mounts has a backslash and three octal digits for a space and the like.
std::string Unescaped(std::string_view text) {
  std::string path(TakeUntil(text, '\\'));
  while (text.size() >= 3) {
    path += static_cast<char>((text[0] - '0') * 64 + (text[1] - '0') * 8 + (text[2] - '0'));
    text.remove_prefix(3);
    path += TakeUntil(text, '\\');
  }
  return path;
}

void TightenBy(const std::string& group, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    const uint64_t bytes = LimitIn(ReadSetting(group, name));
    if (bytes != 0) limits.memory = std::min(limits.memory, bytes);
  }
  std::string setting = ReadSetting(group, "cpu.max");
  if (setting.empty()) {
    setting = Concat(
        {ReadSetting(group, "cpu.cfs_quota_us"), " ", ReadSetting(group, "cpu.cfs_period_us")});
  }
  std::string_view rest = setting;
  const uint64_t quota = LimitIn(TakeUntil(rest, ' '));
  const uint64_t period = LimitIn(rest);
  if (quota == 0 || period == 0) return;
  limits.cpus = static_cast<int>(std::min<uint64_t>(limits.cpus, (quota - 1) / period + 1));
}

// The process's group for a controller of version 1, or for "" that of version 2. Each line of
// `groups` is NUMBER:CONTROLLERS:PATH.
std::string_view GroupOf(std::string_view controller, std::string_view groups) {
  while (!groups.empty()) {
    std::string_view line = TakeUntil(groups, '\n');
    TakeUntil(line, ':');
    const std::string_view controllers = TakeUntil(line, ':');
    if (controllers == controller || IsListed(controller, controllers)) return line;
  }
  return {};
}

// `root` is the group that is mounted at `place`. In a container it is often the process's own.
void TightenFrom(std::string_view group, const std::string& root, const std::string& place,
                 CgroupLimits& limits) {
  if (root != "/") {
    if (!Concat({group, "/"}).starts_with(root + "/")) return;
    group.remove_prefix(root.size());
  }
  // Such a group lies outside the process's namespace.
  if (group.starts_with("/..")) return;
  for (; group.size() > 1 && group[0] == '/'; group = group.substr(0, group.rfind('/'))) {
    TightenBy(Concat({place, group}), limits);
  }
  TightenBy(place, limits);
}

}  // namespace

CgroupLimits ReadCgroupLimits(const std::string& process) {
  const std::string groups = ReadSetting(process, "cgroup");
  const std::string mounts = ReadSetting(process, "mountinfo");
  CgroupLimits limits;
  // Each line is ID PARENT DEVICE ROOT PLACE ... - TYPE SOURCE OPTIONS.
  for (std::string_view rest = mounts; !rest.empty();) {
    std::string_view line = TakeUntil(rest, '\n');
    const bool is_version_2 = line.find(" - cgroup2 ") != std::string_view::npos;
    if (!is_version_2 && line.find(" - cgroup ") == std::string_view::npos) continue;
    const std::string_view options = line.substr(line.rfind(' ') + 1);
    for (int field = 0; field < 3; ++field) TakeUntil(line, ' ');
    const std::string root = Unescaped(TakeUntil(line, ' '));
    const std::string place = Unescaped(TakeUntil(line, ' '));
    if (is_version_2) TightenFrom(GroupOf("", groups), root, place, limits);
    for (const char* controller : {"cpu", "memory"}) {
      if (IsListed(controller, options)) {
        TightenFrom(GroupOf(controller, groups), root, place, limits);
      }
    }
  }
  return limits;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
