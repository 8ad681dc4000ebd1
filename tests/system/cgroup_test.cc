// The limits of a container, read from files that are laid out as the kernel's are.
#include "onnxlight/system/cgroup.h"

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

class Cgroups : public testing::Test {
 protected:
  void Set(const std::string& name, const std::string& text) const {
    test::fs::create_directories((dir_ / name).parent_path());
    test::WriteFile(dir_ / name, text + "\n");
  }
  void Mount(const std::string& root, const std::string& place, const std::string& kind) {
    mounts_ += "\n30 25 0:26 " + root + " " + (dir_ / place).string() + " rw shared:4 - " + kind;
    Set("mountinfo", mounts_);
  }
  // As "CPUS MEMORY", with - for no limit.
  std::string Limits() const {
    const wire::os::CgroupLimits limits = wire::os::ReadCgroupLimits(dir_.path());
    return (limits.cpus == INT_MAX ? "-" : std::to_string(limits.cpus)) + " " +
           (limits.memory == UINT64_MAX ? "-" : std::to_string(limits.memory));
  }

  const test::TempDir dir_;
  std::string mounts_ = "25 1 8:1 / / rw - ext4 /dev/sda1 rw";
};

TEST_F(Cgroups, WhatIsMissingOrUnlimitedSetsNoLimit) {
  EXPECT_EQ(Limits(), "- -");
  Set("cgroup", "0::/");
  Mount("/", "v2", "cgroup2 cgroup2 rw");
  EXPECT_EQ(Limits(), "- -");
  Set("v2/cpu.max", "max 100000");
  Set("v2/memory.max", "max");
  EXPECT_EQ(Limits(), "- -");
}

TEST_F(Cgroups, Version2TakesTheTightestOfAllLevelsAndRoundsUp) {
  Set("cgroup", "0::/pod/app:1");
  Mount("/", "my\\040groups", "cgroup2 cgroup2 rw,nsdelegate");
  Set("my groups/pod/cpu.max", "150000 100000");
  Set("my groups/pod/memory.max", "9000");
  Set("my groups/pod/app:1/cpu.max", "800000 100000");
  Set("my groups/pod/app:1/memory.max", "4096");
  Set("my groups/pod/other/memory.max", "1");
  EXPECT_EQ(Limits(), "2 4096");
  Set("my groups/cpu.max", "1000 100000");
  EXPECT_EQ(Limits(), "1 4096");
}

TEST_F(Cgroups, Version1InAContainerHasItsOwnGroupMounted) {
  Set("cgroup", "5:cpuset:/else\n4:memory:/docker/1/job\n3:cpu,cpuacct:/docker/1\n0::/");
  Mount("/docker/1", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  Mount("/docker/1", "memory", "cgroup cgroup rw,memory");
  Mount("/docker/10", "other", "cgroup cgroup rw,memory");
  Set("cpu/cpu.cfs_quota_us", "-1");
  Set("cpu/cpu.cfs_period_us", "100000");
  Set("memory/memory.limit_in_bytes", "9223372036854771712");
  Set("memory/job/memory.limit_in_bytes", "8192");
  Set("other/memory.limit_in_bytes", "1");
  EXPECT_EQ(Limits(), "- 8192");
  Set("cpu/cpu.cfs_quota_us", "300000");
  EXPECT_EQ(Limits(), "3 8192");
}

TEST_F(Cgroups, TheDefaultsKeepWithinThoseOfThisProcess) {
  const wire::os::CgroupLimits limits = wire::os::ReadCgroupLimits("/proc/self");
  EXPECT_EQ(wire::os::MemoryLimit(), std::min(limits.memory, wire::os::PhysicalMemory()));
  EXPECT_GE(wire::os::AvailableCpus(), 1);
  EXPECT_LE(wire::os::AvailableCpus(), limits.cpus);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
