#pragma once

// Every failure here is an InputError that names the file and the cause.

#include <array>
#include <csignal>
#include <cstdio>
#include <string>
#include <string_view>

namespace locksim::cli {

inline constexpr std::size_t largest_input = std::size_t{16} << 20U;

std::string read_file(const std::string& path, std::size_t most_bytes = largest_input);

// Whether the path is `-`, or another name for where standard output goes.
bool is_standard_output(const std::string& path);
// What makes two paths the same file. Empty for a device, which any number of outputs may share.
std::string file_identity(const std::string& path);
// Touches nothing. Flags marked `output` have been through this before their command starts.
void check_writable(const std::string& path);

// A file that appears whole or not at all: until commit() succeeds, an earlier file of that name is intact.
// Standard output, devices and pipes are written in place.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void flush();
  void commit();

 private:
  std::string path_;       // As typed.
  std::string target_;     // With links followed.
  std::string temporary_;  // Empty when writing in place.
  std::FILE* file_ = nullptr;
};

// All of the above at once.
void write_file(const std::string& path, std::string_view text);

inline constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};
// Ends the program as the signal would, but first removes the output files that are not yet whole.
void end_by_signal(int signal);

}  // namespace locksim::cli
