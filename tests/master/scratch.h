// A folder of its own for each test, and ways to fill and read it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "common/system/files.h"
#include "common/system/random.h"
#include "master/folders.h"

#define ASSERT_OK(...) ASSERT_EQ((__VA_ARGS__), absl::OkStatus())

namespace millrace {

MATCHER_P2(IsError, code, text, "") {
  return arg.code() == code && Message(arg).find(text) != std::string::npos;
}

class WithScratch : public testing::Test {
 protected:
  using Files = std::map<std::string, std::string>;  // Content by relative path.

  WithScratch() { std::filesystem::create_directory(root_); }
  ~WithScratch() override { EXPECT_TRUE(RemoveTree(root_).ok()); }

  void Write(const Path& path, std::string_view content = "x") const {
    ASSERT_OK(MakeFolders((root_ / path).parent_path()));
    ASSERT_OK(WriteFile(root_ / path, content));
  }

  Files Read(const Path& folder) const {
    Files files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root_ / folder)) {
      if (entry.is_directory()) continue;
      files[entry.path().lexically_relative(root_ / folder)] = ReadFile(entry).value();
    }
    return files;
  }

  std::vector<std::string> List(const Path& folder = "") const {
    return ListFolder(root_ / folder).value();
  }

  const Path root_ = Resolve(testing::TempDir()).value() / ("master-test-" + RandomHex(12));
};

}  // namespace millrace
