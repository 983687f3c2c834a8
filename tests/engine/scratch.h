#pragma once

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>

#include "engine/failure.h"
#include "engine/input/input_file.h"

namespace millrace {

// A test with a folder of its own.
class ScratchTest : public testing::Test {
 protected:
  ScratchTest() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  ~ScratchTest() override { std::filesystem::remove_all(folder_); }

  // Writes a file, and returns all of it as a piece.
  proto::Piece Write(const std::string& name, const std::string& bytes) const {
    const std::string path = folder_ + "/" + name;
    std::ofstream(path, std::ios::binary) << bytes;
    struct stat written{};
    stat(path.c_str(), &written);
    proto::Piece file;
    file.set_path(path);
    file.set_length(bytes.size());
    file.set_file_bytes(bytes.size());
    file.set_modified_ns(written.st_mtim.tv_sec * 1'000'000'000 + written.st_mtim.tv_nsec);
    return file;
  }

  std::string folder_ = testing::TempDir() + "millrace-engine-XXXXXX";
};

inline TaskFailure FailureOf(const std::function<void()>& act) {
  try {
    act();
  } catch (const TaskFailure&) {
    return *TakeFirstFailure();
  }
  return {.message = "nothing failed"};
}

inline std::string RandomText(std::mt19937& random, size_t size, std::string_view alphabet) {
  std::string text(size, ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

}  // namespace millrace
