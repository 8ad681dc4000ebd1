#include "onnxlight/system/snapshot.h"

#include <cerrno>
#include <utility>

#include "onnxlight/system/backup.h"
#include "onnxlight/system/file_error.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// A model may have a file for each tensor, and a process only so many descriptors.
constexpr size_t kFilesKeptOpen = 8;
constexpr size_t kFilesOpenedAhead = 128;
constexpr int kMostAttempts = 1000;

os::File OpenMainFile(const std::string& path, bool only_regular) {
  for (int attempt = 1;; ++attempt) {
    try {
      return only_regular ? os::File::OpenRegular(path) : os::File::OpenToRead(path);
    } catch (const os::Error& error) {
      if (error.number() != ENOENT || attempt == kMostAttempts || !AwaitFile(path)) throw;
    }
  }
}

// Null if it cannot be opened now. Whoever needs the file then tries again, and hears why.
std::shared_ptr<const os::File> TryOpen(const std::string& path) {
  try {
    return std::make_shared<const os::File>(os::File::OpenRegular(path));
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

}  // namespace

void Snapshot::Read(const std::string& path, utils::FunctionRef<void(Snapshot&)> read,
                    bool only_regular) {
  Repeat([&] { return OpenMainFile(path, only_regular); }, read);
}

void Snapshot::Read(utils::FunctionRef<void(Snapshot&)> read) {
  Repeat([] { return os::File(); }, read);
}

void Snapshot::Repeat(utils::FunctionRef<os::File()> open,
                      utils::FunctionRef<void(Snapshot&)> read) {
  std::map<std::string, Member> earlier;
  for (int attempt = 1;; ++attempt) {
    Snapshot snapshot;
    snapshot.main_ = open();
    if (snapshot.main_.descriptor() >= 0) snapshot.main_info_ = snapshot.main_.Info();
    try {
      snapshot.OpenAhead(earlier);
      read(snapshot);
      return snapshot.Confirm();
    } catch (const std::runtime_error&) {
      const bool is_pipe = snapshot.main_info_.kind == os::FileInfo::kSpecial;
      if (is_pipe || attempt == kMostAttempts) throw;
      // A member may be the main file of a save of its own, as an index is that a config names.
      if (snapshot.IsOneVersion() && (snapshot.missed_.empty() || !AwaitFile(snapshot.missed_))) {
        throw;
      }
    }
    for (const auto& member : snapshot.members_) earlier[member.first];
  }
}

Snapshot::~Snapshot() = default;

void Snapshot::OpenAhead(const std::map<std::string, Member>& earlier) {
  if (earlier.empty()) return;
  for (const auto& entry : earlier) {
    const std::string& name = entry.first;
    // Only the reader knows where a link may lead.
    if (open_files_ == kFilesOpenedAhead || os::RealPath(name) != name) continue;
    if (const std::shared_ptr<const os::File> file = TryOpen(name)) {
      members_[name] = {name, file->Info(), file};
      ++open_files_;
    }
  }
  is_confirmed_ = false;
  Confirm();
}

std::string Snapshot::Locate(const std::string& name, utils::FunctionRef<std::string()> locate) {
  constexpr int kTries = 3;
  for (int tries = 1;; ++tries) {
    try {
      return locate();
    } catch (const std::runtime_error&) {
      // If the file is there now, a save may just have brought it back.
      const bool is_missing = os::Stat(name).kind == os::FileInfo::kMissing;
      if (is_missing) missed_ = name;
      if (is_missing || tries == kTries) throw;
    }
  }
}

const Snapshot::Member& Snapshot::Add(const std::string& name,
                                      utils::FunctionRef<std::string()> locate, bool names_others) {
  Member& member = members_[name];
  if (!member.path.empty()) return member;
  is_confirmed_ = false;
  member.path = Locate(name, locate);
  member.info = os::Stat(member.path);
  if (member.info.kind == os::FileInfo::kMissing) {
    missed_ = name;
  } else if (member.info.kind == os::FileInfo::kRegular &&
             (names_others || open_files_ < kFilesKeptOpen)) {
    member.file = TryOpen(member.path);
    if (member.file) {
      member.info = member.file->Info();
    } else if (!os::Stat(member.path).IsSameFile(member.info)) {
      is_mixed_ = true;
    }
    ++open_files_;
  }
  return member;
}

std::shared_ptr<const os::File> Snapshot::Open(const Member& member) {
  if (member.file) return member.file;
  // A new file may get the number of one that is gone, so the main file must vouch for it too.
  is_confirmed_ = false;
  auto file = std::make_shared<const os::File>(os::File::OpenRegular(member.path));
  if (!file->Info().IsSameVersion(member.info)) FailAsChanged(member.path);
  return file;
}

bool Snapshot::IsOneVersion() {
  // Once all is confirmed, files may be replaced, but not overwritten.
  const auto is_unchanged = [&](const os::File& file, const os::FileInfo& info) {
    return info.IsSameVersion(is_confirmed_ ? file.Info() : os::Stat(file.path()));
  };
  if (main_info_.kind == os::FileInfo::kRegular && !is_unchanged(main_, main_info_)) {
    is_mixed_ = true;
  }
  // These come second: a save that failed has brought the main file back, and taken its own away.
  for (const auto& [name, member] : members_) {
    if (member.file && !is_unchanged(*member.file, member.info)) is_mixed_ = true;
  }
  is_confirmed_ = true;
  return !is_mixed_;
}

void Snapshot::Confirm() {
  if (!IsOneVersion()) FailAsChanged(main_.path().empty() ? "a data file" : main_.path());
}

void Snapshot::FailAsChanged(const std::string& path) {
  is_mixed_ = true;
  FailInFile(path, {"it was changed or replaced while it was read"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
