#include "plan/inspect/inspection.h"

#include <cstring>

#include "memory/blocks/blocks.h"
#include "plan/inspect/callees.h"
#include "plan/inspect/conflicts.h"

namespace xmp {
namespace {

constexpr Index kAllocatorsGap = 48;

bool usesData(const xmp_rt_access& access) { return access.kind == XMP_RT_LOADS || stores(access); }

/// `sorted` are disjoint.
bool anyOverlaps(std::span<const Interval> sorted, Interval bytes) {
  const auto next = std::ranges::upper_bound(sorted, bytes.begin, {}, &Interval::end);
  return next != sorted.end() && next->overlaps(bytes);
}

/// Both are sorted and disjoint.
std::vector<Interval> without(std::span<const Interval> intervals, std::span<const Interval> holes) {
  std::vector<Interval> left;
  for (Interval rest : intervals) {
    for (auto hole = std::ranges::upper_bound(holes, rest.begin, {}, &Interval::end);
         hole != holes.end() && hole->begin < rest.end; rest.begin = hole++->end)
      if (rest.begin < hole->begin) left.push_back({rest.begin, hole->begin});
    if (!rest.empty()) left.push_back(rest);
  }
  return left;
}

template <class Visit>
bool allStretchesOf(const Scan& scan, Visit holds) {
  if (scan.stride <= scan.width) return holds(scan.hull());
  for (Index at = 0; at < scan.count; ++at)
    if (!holds(Interval{0, scan.width}.shift(scan.first + (at * scan.stride)))) return false;
  return true;
}

Interval spanOf(const xmp_rt_memory& object) { return addressesOf(object.data, object.bytes); }

}  // namespace

Inspection::Inspection(const xmp_rt_general_kernel& kernel, Request request, AddressSpace& space,
                       bool fetchesIntegers)
    : kernel_(&kernel), request_(std::move(request)), space_(&space), fetchesIntegers_(fetchesIntegers) {
  std::vector<xmp_rt_access> wanted;
  for (const xmp_rt_access& access : accesses())
    if (request_.wantsFootprint || access.test != 0 || access.kind == XMP_RT_STORES || isCall(access) ||
        access.kind == XMP_RT_OMITS)
      wanted.push_back(access);
  Evaluator evaluator(kernel, request_.words, space, wanted, std::bind_front(&Inspection::record, this));
  std::vector<Touch> touches;
  do {
    scans_.clear();
    scanned_.clear();
    nodes_ = std::make_unique<Nodes>();
    touches = touchesOf(evaluator, wanted);
  } while (refuseWritten(touches, wanted));
  usedWords_ = evaluator.usedWords();
  guessesObjects = evaluator.guessesObjects;
  std::vector<Interval> walked = nodes_->seal(kAllocatorsGap);

  for (const xmp_rt_access& access : wanted) {
    hasUnknownCallee = hasUnknownCallee || (isCall(access) && mayCallUnknown(kernel, access, evaluator));
    if (access.kind == XMP_RT_OMITS && omitted == nullptr && !evaluator.numberAt(access.bytes).empty() &&
        isReached(access))
      omitted = access.label;
    if (access.kind != XMP_RT_ALLOCATES) continue;
    constexpr Index kOverhead = 48;
    allocatedBytes = std::min(
        allocatedBytes + kOverhead + std::max<Index>(evaluator.numberAt(access.bytes).high, 0), XMP_RT_FAR);
  }
  if (request_.wantsFootprint) {
    mirrored = std::move(walked);
    chooseObjects(touches, wanted);
    placeTouches(touches, wanted, evaluator);
  }
  for (std::vector<Interval>* owners : {&blocks_, &regions_}) {
    std::ranges::sort(*owners, {}, [](Interval each) { return std::pair(each.begin, each.end); });
    owners->erase(std::ranges::unique(*owners).begin(), owners->end());
  }
  const auto counted = std::ranges::stable_partition(blocks_, [](Interval each) {
    return each.size() < blocks::kLeastCountedBytes || blocks::allocatedAround(each.begin) != each;
  });
  uncountedBlocks_ = blocks_.size() - counted.size();
  test();
}

bool Inspection::isRefused(const Scan& scan) const {
  return !scan.isOfPointers &&
         std::ranges::any_of(refused_, [&](Interval bytes) { return bytes.overlaps(scan.hull()); });
}

void Inspection::noteOwner(const Piece& piece) {
  if (piece.owner == Piece::Owner::Variable) return;
  std::vector<Interval>& owners = piece.owner == Piece::Owner::None ? regions_ : blocks_;
  if (owners.empty() || owners.back() != piece.around) owners.push_back(piece.around);
}

bool Inspection::record(const Scan& scan, const Piece& piece) {
  constexpr Index kMostAlwaysFetched = 256;
  Residency& residency = space_->residency;
  if (!scan.isOfPointers && !fetchesIntegers_ && scan.hull().size() > kMostAlwaysFetched &&
      !residency.isIn(kHost, {{scan.hull()}}))
    refused_.push_back(scan.hull());
  if (isRefused(scan)) return false;
  residency.awaitGhosts(scan.hull());
  if (residency.isDeviceResident()) residency.acquire(scan.hull(), XMP_RT_READ);
  noteOwner(piece);
  scans_.push_back(scan);
  return allStretchesOf(scan, [&](Interval bytes) {
    scanned_.insert(scanned_.end(), pointerTo(bytes.begin), pointerTo(bytes.end));
    return true;
  });
}

/// What it reads is among what has been recorded.
Evaluator Inspection::evaluatorFor(std::span<const xmp_rt_access> wanted) const {
  return {*kernel_, request_.words, *space_, wanted,
          [this](const Scan& scan, const Piece&) { return !isRefused(scan); }};
}

std::vector<Inspection::Touch> Inspection::touchesOf(Evaluator& evaluator,
                                                     std::span<const xmp_rt_access> wanted) {
  std::vector<Touch> touches;
  evaluator.run({0, request_.iterations}, nodes_.get());
  for (int number = 0; number < std::ssize(wanted); ++number) {
    if (!usesData(wanted[number])) continue;
    evaluator.forEachPiece(wanted[number], [&](const Piece& piece) {
      noteOwner(piece);
      touches.push_back({piece, number});
    });
    if (evaluator.isUnbounded && unbounded == nullptr) unbounded = wanted[number].label;
  }
  return touches;
}

bool Inspection::refuseWritten(std::span<const Touch> touches, std::span<const xmp_rt_access> wanted) {
  constexpr size_t kMostRefused = 64;
  std::vector<Interval> written;
  for (const Touch& touch : touches)
    if (wanted[touch.access].kind == XMP_RT_STORES) written.push_back(touch.piece.bytes);
  coalesce(written, 0);
  const size_t before = refused_.size();
  for (const Scan& scan : scans_)
    if (!scan.isOfPointers && anyOverlaps(written, scan.hull())) refused_.push_back(scan.hull());
  const bool hasRefused = refused_.size() > before;
  if (refused_.size() > kMostRefused) {
    Interval all;
    for (const Interval each : refused_) all = all.hull(each);
    refused_ = {all};
  }
  return hasRefused;
}

void Inspection::chooseObjects(std::span<const Touch> touches, std::span<const xmp_rt_access> wanted) {
  // A storage can stay on a device, but costs a buffer and transfers of its own.
  constexpr Index kLeastWrittenBytes = blocks::kLeastKeptBytes, kLeastReadBytes = 8192;
  constexpr size_t kMostSmallObjects = 1 << 14;
  std::map<Index, xmp_rt_memory> large;
  std::map<Index, xmp_rt_memory> small;
  bool areSmallOnesWritten = false;  // Then the others are likely to be rows of such a grid too.
  for (const auto& [piece, access] : touches) {
    const Interval object = piece.around;
    // A storage comes home whole, and would undo what others have written since.
    if (piece.owner == Piece::Owner::None || piece.owner == Piece::Owner::Stranger ||
        object.size() < kLeastWrittenBytes || blocks::isRuntimes(object))
      continue;
    areSmallOnesWritten =
        areSmallOnesWritten ||
        (object.size() < kLeastReadBytes &&
         (stores(wanted[access]) || space_->residency.nextResident(object.begin) < object.end));
    xmp_rt_memory& known = (object.size() < kLeastReadBytes ? small : large)[object.begin];
    if (known.bytes < object.size())
      known = {pointerTo(object.begin), object.size(), wanted[access].label, 1};
  }
  if (areSmallOnesWritten && small.size() <= kMostSmallObjects) large.merge(small);
  for (const auto& [begin, object] : large) {
    if (objects.empty() || spanOf(objects.back()).end <= begin) objects.push_back(object);
    objects.back().bytes = spanOf(objects.back()).hull(spanOf(object)).size();
  }
}

void Inspection::placeTouches(std::span<const Touch> touches, std::span<const xmp_rt_access> wanted,
                              const Evaluator& evaluator) {
  const std::vector<bool> isWalked = Evaluator::walkedSteps(*kernel_);
  const auto isCommon = [&](const xmp_rt_access& access) {
    return access.kind == XMP_RT_LOADS && isWalked[access.addresses];
  };
  Footprint& whole = footprints_[{0, request_.iterations}];
  const auto walked = std::ssize(mirrored);
  for (const auto& [piece, number] : touches) {
    const xmp_rt_access& access = wanted[number];
    addRun(whole, piece.bytes, access);
    if (isCommon(access)) addRun(common_, piece.bytes, access);
    if (!mirrored.empty() && mirrored.back().widen(0, kAllocatorsGap).contains(piece.bytes.begin)) {
      mirrored.back() = mirrored.back().hull(piece.bytes);
    } else {
      mirrored.push_back(piece.bytes);
    }
    if (stores(access)) mirroredWrites.push_back(piece.bytes);
  }
  common_ = merged(std::move(common_));
  coalesce(mirroredWrites, 0);
  isRepeatable = std::ranges::none_of(touches,
                                      [&](const Touch& each) {
                                        return !stores(wanted[each.access]) &&
                                               anyOverlaps(mirroredWrites, each.piece.bytes);
                                      }) &&
                 std::ranges::none_of(mirrored.begin(), mirrored.begin() + walked,
                                      [&](Interval each) { return anyOverlaps(mirroredWrites, each); });
  coalesce(mirrored, kAllocatorsGap);
  std::vector<Interval> spans;
  std::ranges::transform(objects, std::back_inserter(spans), spanOf);
  mirrored = without(mirrored, spans);
  mirroredWrites = without(mirroredWrites, spans);
  std::ranges::copy_if(wanted, std::back_inserter(divided_), [&](const xmp_rt_access& access) {
    return (usesData(access) && !isCommon(access)) || access.kind == XMP_RT_OVERWRITES;
  });
  whole = finished(std::move(whole), evaluator, request_.iterations);
}

Footprint Inspection::finished(Footprint footprint, const Evaluator& evaluator, Index iterations) const {
  for (const xmp_rt_access& access : divided_)
    if (access.kind == XMP_RT_OVERWRITES)
      if (const Interval filled = evaluator.filledBy(access, iterations); !filled.empty())
        addRun(footprint, filled, access);
  return withOverwrites(merged(std::move(footprint)));
}

void Inspection::addRun(Footprint& footprint, Interval bytes, const xmp_rt_access& access) const {
  for (auto object = std::ranges::upper_bound(objects, bytes.begin, {},
                                              [](const xmp_rt_memory& each) { return spanOf(each).end; });
       object != objects.end() && spanOf(*object).overlaps(bytes); ++object)
    footprint.push_back({bytes.intersect(spanOf(*object)), static_cast<int>(object - objects.begin()),
                         access.kind == XMP_RT_OVERWRITES ? XMP_RT_OVERWRITE
                         : stores(access)                 ? XMP_RT_WRITE
                                                          : XMP_RT_READ});
}

bool Inspection::isReached(const xmp_rt_access& call) const {
  Evaluator evaluator = evaluatorFor({&call, 1});
  for (Index iteration = 0; iteration < request_.iterations; ++iteration) {
    evaluator.run({iteration, iteration + 1});
    if (!evaluator.numberAt(call.bytes).empty()) return true;
  }
  return false;
}

void Inspection::test() {
  std::map<int, std::vector<xmp_rt_access>> groups;
  for (const xmp_rt_access& access : accesses())
    if (access.test != 0 && (access.test < 0    ? request_.testsUpdates
                             : isOfEnds(access) ? request_.testsEnds
                                                : request_.testsOthers))
      groups[access.test].push_back(access);
  for (const auto& [number, group] : groups) {
    if (number < 0 ? updatesMeet : conflict != nullptr) continue;
    Evaluator evaluator = evaluatorFor(group);
    if (!haveConflict(evaluator, group, request_.iterations)) continue;
    if (number < 0) updatesMeet = true;
    if (number > 0) (group.back().kind == XMP_RT_AVOIDS ? aliased : conflict) = group.front().label;
  }
  if (request_.seamStretches == 0 || conflict != nullptr || (request_.testsUpdates && !updatesMeet)) return;
  std::vector<xmp_rt_access> updates;
  std::ranges::copy_if(accesses(), std::back_inserter(updates),
                       [](const xmp_rt_access& each) { return each.test < 0; });
  Evaluator evaluator = evaluatorFor(updates);
  seams = Seams(evaluator, updates, request_.iterations, request_.seamStretches);
}

bool Inspection::answers(const Request& request) const {
  const auto isSameWord = [&](Index word) { return request.words[word] == request_.words[word]; };
  return request.iterations == request_.iterations && request.wantsFootprint == request_.wantsFootprint &&
         request.testsUpdates == request_.testsUpdates && request.testsOthers == request_.testsOthers &&
         request.testsEnds == request_.testsEnds && request.seamStretches == request_.seamStretches &&
         std::ranges::all_of(usedWords_, isSameWord);
}

bool Inspection::stillHolds(AddressSpace& space, const std::function<bool(Interval, const char*)>& isSame) {
  space_ = &space;
  Residency& residency = space.residency;
  const long ends = blocks::countedEnds;
  const std::span doubted(blocks_.data(),
                          std::exchange(countedEnds_, ends) == ends ? uncountedBlocks_ : blocks_.size());
  if (!std::ranges::all_of(doubted, [&](Interval block) { return space.stillHas(block, true); }) ||
      !std::ranges::all_of(regions_, [&](Interval region) { return space.stillHas(region, false); }))
    return false;
  // What another loop has written on a device since needs a storage.
  const auto isHome = [&](Interval bytes) {
    return residency.nextResident(bytes.begin) >= bytes.end || residency.isIn(kHost, {{bytes}});
  };
  if (!std::ranges::all_of(mirrored, isHome) || !nodes_->stillHold()) return false;
  const char* before = scanned_.data();
  const auto isUnchanged = [&](Interval bytes) {
    return isSame(bytes, std::exchange(before, before + bytes.size()));
  };
  return std::ranges::all_of(scans_, [&](const Scan& scan) {
    residency.awaitGhosts(scan.hull());
    if (residency.isDeviceResident()) {
      hasFetched |= !scan.isOfPointers && !isHome(scan.hull());
      residency.acquire(scan.hull(), XMP_RT_READ);
    }
    return allStretchesOf(scan, isUnchanged);
  });
}

void Inspection::noteHomes(const Residency& residency) {
  isAtHome_.clear();
  for (const xmp_rt_memory& object : objects) isAtHome_.push_back(residency.isIn(kHost, {{spanOf(object)}}));
}

Footprint Inspection::footprintOf(Interval iterations) const {
  Footprint footprint = keptFootprintOf(iterations);
  for (Run& run : footprint)
    if (run.use == XMP_RT_OVERWRITE && !isAtHome_[run.array]) run.use = XMP_RT_WRITE;
  return footprint;
}

std::vector<Interval> Inspection::written() const {
  std::vector<Interval> all = mirroredWrites;
  for (const Run& run : keptFootprintOf({0, request_.iterations}))
    if (run.written()) all.push_back(run.bytes);
  return all;
}

const Footprint& Inspection::keptFootprintOf(Interval iterations) const {
  constexpr size_t kMostKept = 32;
  if (objects.empty()) return common_;
  const std::pair key(iterations.begin, iterations.end);
  if (const auto known = footprints_.find(key); known != footprints_.end()) return known->second;
  if (footprints_.size() == kMostKept)
    std::erase_if(footprints_,
                  [&](const auto& each) { return each.first != std::pair(0L, request_.iterations); });
  Footprint footprint = common_;
  Evaluator evaluator = evaluatorFor(divided_);
  evaluator.run(iterations);
  for (const xmp_rt_access& access : divided_)
    if (usesData(access))
      evaluator.forEachPiece(access, [&](const Piece& piece) { addRun(footprint, piece.bytes, access); });
  return footprints_[key] = finished(std::move(footprint), evaluator, iterations.size());
}

}  // namespace xmp
