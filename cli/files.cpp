#include "cli/files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <utility>

#include "sim/error.hpp"

namespace locksim::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const std::string& path, int error = errno) {
  throw InputError(fmt::format("cannot {} {}: {}", action, path == "-" ? "to standard output" : path,
                               std::generic_category().message(error)));
}

bool is_stream(const std::string& path, int descriptor) {
  struct stat named{};
  struct stat open{};
  return ::stat(path.c_str(), &named) == 0 && ::fstat(descriptor, &open) == 0 &&
         named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

// Renaming over these would put a plain file where a device, a pipe or an open stream was.
bool is_special(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored)) || path.starts_with("/dev/fd/") ||
         is_stream(path, STDERR_FILENO);
}

// Also follows a link to a file that is yet to be made.
fs::path behind_links(const std::string& path) {
  std::error_code error;
  fs::path target = path;
  for (int depth = 0; fs::is_symlink(target, error); ++depth) {
    if (depth == 40) fail("write", path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return target;
}

// A new file beside the target, so that renaming it is atomic. "x" refuses whatever already has the name.
std::pair<std::FILE*, std::string> open_temporary(const std::string& path, const fs::path& target) {
  if (path.empty()) throw InputError("the name of an output file is empty");
  std::error_code error;
  const fs::file_status earlier = fs::status(target, error);
  if (earlier.type() == fs::file_type::none) fail("write", path, error.value());
  if (fs::is_directory(earlier)) fail("write", path, EISDIR);
  if (fs::exists(earlier) && ::access(target.c_str(), W_OK) != 0) fail("write", path);
  for (int attempt = 0;; ++attempt) {
    const fs::path name = target.parent_path() / fmt::format(".locksim-{}-{}.tmp", ::getpid(), attempt);
    if (std::FILE* file = std::fopen(name.c_str(), "wbx")) {
      if (fs::exists(earlier)) fs::permissions(name, earlier.permissions(), error);
      return {file, name.string()};
    }
    if (errno != EEXIST) fail("write", path);
  }
}

// The temporary files that exist now, in a form that a signal handler may read.
std::array<std::atomic<const char*>, 16> temporaries{};

// A null `before` takes a free place, and a null `after` gives one up.
void replace_temporary(const char* before, const char* after) {
  for (std::atomic<const char*>& place : temporaries) {
    const char* expected = before;
    if (place.compare_exchange_strong(expected, after)) return;
  }
}

// A signal that is ignored, as under nohup, or that someone else handles, is left so.
void catch_ending_signals() {
  for (const int signal : ending_signals) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
      std::signal(signal, end_by_signal);
  }
}

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::string read_file(const std::string& path, std::size_t most_bytes) {
  const std::unique_ptr<std::FILE, Closer> file(std::fopen(path.c_str(), "rb"));
  if (!file) fail("read", path);
  std::string content;
  std::array<char, 1U << 16U> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    content.append(block.data(), size);
    if (content.size() > most_bytes) {
      throw LimitExceeded(fmt::format("{} is larger than the limit of {} MiB", path, most_bytes >> 20U));
    }
  }
  if (std::ferror(file.get()) != 0) fail("read", path);
  return content;
}

bool is_standard_output(const std::string& path) {
  return path == "-" || (path != "/dev/null" && is_stream(path, STDOUT_FILENO));
}

std::string file_identity(const std::string& path) {
  if (is_standard_output(path)) return "-";
  std::error_code error;
  return fs::is_other(path, error) ? "" : fs::weakly_canonical(fs::absolute(path, error), error).string();
}

void check_writable(const std::string& path) {
  if (is_standard_output(path)) return;
  // Opening and closing a pipe would end its reader's input.
  if (is_special(path)) {
    if (::access(path.c_str(), W_OK) != 0) fail("write", path);
    return;
  }
  // One byte shows a disk that is already full.
  OutputFile trial(path);
  trial.write("\n");
  trial.flush();
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (is_standard_output(path_)) {
    file_ = stdout;
  } else if (is_special(path_)) {
    file_ = std::fopen(path_.c_str(), "ab");
    if (file_ == nullptr) fail("write", path_);
  } else {
    target_ = behind_links(path_).string();
    catch_ending_signals();
    std::tie(file_, temporary_) = open_temporary(path_, target_);
    replace_temporary(nullptr, temporary_.c_str());
  }
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
  replace_temporary(temporary_.c_str(), nullptr);
}

void OutputFile::write(std::string_view text) {
  LOCKSIM_ASSERT(file_ != nullptr);
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail("write", path_);
}

void OutputFile::flush() {
  LOCKSIM_ASSERT(file_ != nullptr);
  if (std::fflush(file_) != 0) fail("write", path_);
}

void OutputFile::commit() {
  flush();
  if (!temporary_.empty() && ::fsync(::fileno(file_)) != 0) fail("write", path_);
  std::FILE* const file = std::exchange(file_, nullptr);
  if (file != stdout && std::fclose(file) != 0) fail("write", path_);
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail("write", path_);
  replace_temporary(temporary_.c_str(), nullptr);
  temporary_.clear();
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void end_by_signal(int signal) {
  for (const std::atomic<const char*>& place : temporaries) {
    if (const char* const name = place) ::unlink(name);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace locksim::cli
