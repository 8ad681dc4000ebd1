#include "npz_file.h"

#include <stdexcept>

NpzFile::NpzFile(const std::string& path) : path_(path) {
  archive_.reset(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr));
  if (archive_ == nullptr) throw std::runtime_error(path + ": cannot write an archive there");
}

void NpzFile::AddArray(const std::string& name, const std::string& dtype,
                       const std::vector<int64_t>& shape, std::string_view data) {
  std::string fields = "{'descr': '" + dtype + "', 'fortran_order': False, 'shape': (";
  for (const int64_t size : shape) fields += std::to_string(size) + ",";
  fields += ")}";
  // The magic, the version and the length take 10 bytes. The data starts at a multiple of 64.
  while ((10 + fields.size() + 1) % 64 != 0) fields += ' ';
  fields += '\n';
  std::string header("\x93NUMPY\x01\x00", 8);
  header += {static_cast<char>(fields.size() & 0xFF), static_cast<char>(fields.size() >> 8)};
  AddFile(name + ".npy", {headers_.emplace_back(header + fields), data});
}

void NpzFile::AddFile(const std::string& name, const std::vector<std::string_view>& parts) {
  std::vector<zip_buffer_fragment_t> fragments;
  for (const std::string_view part : parts) {
    // libzip only reads them.
    auto* bytes = reinterpret_cast<zip_uint8_t*>(const_cast<char*>(part.data()));
    if (!part.empty()) fragments.push_back({bytes, part.size()});
  }
  zip_t* archive = archive_.get();
  zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  Check(source != nullptr);
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  Check(index >= 0);
  // Weights hardly compress.
  Check(zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0) == 0);
}

void NpzFile::Close() {
  Check(zip_close(archive_.get()) == 0);
  [[maybe_unused]] const zip_t* freed = archive_.release();
}

void NpzFile::Check(bool condition) const {
  if (!condition) throw std::runtime_error(path_ + ": " + zip_strerror(archive_.get()));
}
