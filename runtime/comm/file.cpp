#include "comm/file.h"

#include <cstdio>

#include "base/reduction.h"
#include "base/report/trace.h"

namespace xmp {
namespace {

/// MPI datatypes that are freed together.
class Types {
 public:
  Types() = default;
  Types(Types&&) = delete;
  ~Types() {
    for (MPI_Datatype& type : made_) MPI_Type_free(&type);
  }

  /// Committed, and `extent` bytes long.
  MPI_Datatype of(const Pattern& pattern, Index extent) {
    std::vector<MPI_Datatype> parts;
    std::vector<MPI_Aint> starts;
    const auto add = [&](Index start, MPI_Datatype type) {
      starts.push_back(start);
      parts.push_back(type);
    };
    for (const Strided& block : pattern) {
      const Index turns = block.width / kMostMessageBytes;
      const Index rest = block.width % kMostMessageBytes;
      MPI_Datatype line = repeated(rest, 1, MPI_BYTE);
      if (turns > 0)
        line = joined({0, turns * kMostMessageBytes},
                      {repeated(turns, kMostMessageBytes, repeated(kMostMessageBytes, 1, MPI_BYTE)), line});
      add(block.begin, repeated(block.planes, block.planePitch, repeated(block.rows, block.rowPitch, line)));
    }
    MPI_Datatype whole = joined(starts, parts);
    MPI_Type_create_resized(whole, 0, extent, &made_.emplace_back());
    MPI_Type_commit(&made_.back());
    return made_.back();
  }

 private:
  MPI_Datatype repeated(Index count, Index pitch, MPI_Datatype type) {
    if (count == 1) return type;
    type == MPI_BYTE&& pitch == 1
        ? MPI_Type_contiguous(static_cast<int>(count), type, &made_.emplace_back())
        : MPI_Type_create_hvector(static_cast<int>(count), 1, pitch, type, &made_.emplace_back());
    return made_.back();
  }

  MPI_Datatype joined(const std::vector<MPI_Aint>& starts, const std::vector<MPI_Datatype>& parts) {
    const std::vector ones(parts.size(), 1);
    MPI_Type_create_struct(static_cast<int>(parts.size()), ones.data(), starts.data(), parts.data(),
                           &made_.emplace_back());
    return made_.back();
  }

  std::vector<MPI_Datatype> made_;
};

}  // namespace

std::unique_ptr<File> File::open(const NodeSet& nodes, const char* name, std::string_view mode) {
  if (name == nullptr || mode.empty() || mode.find_first_of("rwa") != 0 ||
      mode.find_first_not_of("+b", 1) != std::string::npos)
    return nullptr;
  const bool updates = mode.find('+') != std::string::npos;
  const int access = updates ? MPI_MODE_RDWR : mode[0] == 'r' ? MPI_MODE_RDONLY : MPI_MODE_WRONLY;
  std::unique_ptr<File> made(new File(nodes));
  const MpiSpan span("MPI_File_open");
  if (!made->holdsForAll(MPI_File_open(nodes.communicator(), name,
                                       access | (mode[0] == 'r' ? 0 : MPI_MODE_CREATE), MPI_INFO_NULL,
                                       &made->file_) == MPI_SUCCESS))
    return nullptr;
  made->appends_ = mode[0] == 'a';
  bool isReady = true;
  // A device has no size to set.
  if (mode[0] == 'w' && !made->holdsForAll(made->size() == 0))
    isReady = MPI_File_set_size(made->file_, 0) == MPI_SUCCESS;
  if (made->appends_)
    isReady = made->seek(Pointer::Shared, 0, SEEK_END) && (updates || made->seek(Pointer::Own, 0, SEEK_END));
  made->followsShared_ = false;
  if (made->holdsForAll(isReady)) return made;
  made->close();
  return nullptr;
}

bool File::close() { return holdsForAll(MPI_File_close(&file_) == MPI_SUCCESS); }

/// What one node has flushed, another sees after a flush of its own.
bool File::synchronise() {
  int mode = 0;
  MPI_File_get_amode(file_, &mode);
  const auto flush = [&] {
    return holdsForAll((mode & MPI_MODE_RDONLY) != 0 || MPI_File_sync(file_) == MPI_SUCCESS);
  };
  const bool isFlushed = flush();
  return flush() && isFlushed;
}

bool File::setView(Index start, const Pattern& pattern, Index period) {
  Types types;
  start_ = start;
  seen_ = pattern;
  period_ = period;
  followsShared_ = false;
  viewStart_ = period > 0 ? std::optional(start) : std::nullopt;
  return holdsForAll(MPI_File_set_view(file_, start, MPI_BYTE,
                                       pattern.empty() ? MPI_BYTE : types.of(pattern, period), "native",
                                       MPI_INFO_NULL) == MPI_SUCCESS);
}

bool File::seek(Pointer pointer, Index offset, int whence) {
  if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END) return false;
  followsShared_ = pointer == Pointer::Shared;
  if (pointer == Pointer::Shared) nodes.barrier();
  Index position = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(pointer) : size());
  if (pointer != Pointer::Shared)
    return position >= 0 && MPI_File_seek(file_, position, MPI_SEEK_SET) == MPI_SUCCESS;
  nodes.broadcast(&position, sizeof position, nodes.ranks().front());
  return holdsForAll(position >= 0 && MPI_File_seek_shared(file_, position, MPI_SEEK_SET) == MPI_SUCCESS);
}

Index File::tell(Pointer pointer) const {
  MPI_Offset position = 0;
  const auto ask = pointer == Pointer::Shared ? MPI_File_get_position_shared : MPI_File_get_position;
  return ask(file_, &position) == MPI_SUCCESS ? position : -1;
}

Index File::size() const {
  MPI_Offset bytes = 0;
  if (MPI_File_get_size(file_, &bytes) != MPI_SUCCESS) return -1;
  const Index beyond = std::max<Index>(bytes - start_, 0);
  return period_ == 0 ? beyond
                      : (beyond / period_ * bytesOf(seen_)) + bytesOf(clip(seen_, {0, beyond % period_}));
}

Index File::beginTogether(bool writes) {
  const bool followsShared = !holdsForAll(!followsShared_);
  Index position = writes && appends_ ? size() : tell(followsShared ? Pointer::Shared : Pointer::Own);
  nodes.broadcast(&position, sizeof position, nodes.ranks().front());
  if ((followsShared || (writes && appends_)) && !viewStart_) seek(Pointer::Own, position, SEEK_SET);
  return position;
}

void File::endTogether() {
  if (!viewStart_) seek(Pointer::Shared, tell(Pointer::Own), SEEK_SET);
  followsShared_ = false;
}

/// Open MPI counts, and moves on by, all that was asked for.
Interval File::readable(Pointer pointer, Interval memory) const {
  return memory.intersect({memory.begin, memory.begin + std::max<Index>(size() - tell(pointer), 0)});
}

template <class Call>
Index File::transfer(const char* name, Interval memory, Call call) {
  const MpiSpan span(name, memory.size());
  Types types;
  const bool isSmall = memory.size() <= kMostMessageBytes;
  MPI_Status status{};
  if (call(file_, pointerTo(memory.begin), isSmall ? static_cast<int>(memory.size()) : 1,
           isSmall ? MPI_BYTE : types.of({{0, memory.size()}}, memory.size()), &status) != MPI_SUCCESS)
    return -1;
  MPI_Count bytes = 0;
  MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  return std::min<Index>(bytes, memory.size());
}

/// Where the nodes see the same bytes, they gain nothing from MPI's collective calls.
Index File::read(Pointer pointer, Interval memory) {
  memory = readable(pointer, memory);
  followsShared_ = pointer == Pointer::Shared;
  return pointer == Pointer::Shared ? transfer("MPI_File_read_shared", memory, MPI_File_read_shared)
         : pointer == Pointer::OwnTogether && viewStart_
             ? transfer("MPI_File_read_all", memory, MPI_File_read_all)
             : transfer("MPI_File_read", memory, MPI_File_read);
}

Index File::write(Pointer pointer, Interval memory) {
  const Interval given = viewStart_ && seen_.empty() ? Interval{} : memory;
  // Nodes that append by themselves must not find the same end.
  const bool isShared = pointer == Pointer::Shared || (pointer == Pointer::Own && appends_ && !viewStart_);
  followsShared_ = isShared;
  const Index bytes = isShared ? transfer("MPI_File_write_shared", given, MPI_File_write_shared)
                      : pointer == Pointer::OwnTogether && viewStart_
                          ? transfer("MPI_File_write_all", given, MPI_File_write_all)
                          : transfer("MPI_File_write", given, MPI_File_write);
  if (isShared && pointer == Pointer::Own) seek(pointer, 0, SEEK_END);
  return bytes == memory.size() ? bytes : -1;
}

bool File::holdsForAll(bool holds) const {
  nodes.reduce(reductionOf(&holds, 1, XMP_RT_BOOL, XMP_RT_MIN));
  return holds;
}

}  // namespace xmp
