#include "check/promises.h"

#include "base/messages.h"

namespace xmp {

template <class Visit>
void Promises::forEachIn(Interval bytes, Visit visit) {
  auto at = copies_.lower_bound(bytes.begin);
  if (at != copies_.begin() && std::prev(at)->second.use.bytes.overlaps(bytes)) --at;
  while (at != copies_.end() && at->first < bytes.end)
    at = visit(at->second) ? std::next(at) : copies_.erase(at);
}

void Promises::refuseWrite(const Copy& copy) {
  if (copy.hiddenWrite)
    copy.hiddenWrite->refuse(
        fmt::format(" in code that xmpcc cannot see, while it is replicated for the loop at {}; put 'device "
                    "replicate_sync in' after this",
                    placeOf(&copy.use.probe->site)));
  copy.use.refuse(
      ", which is replicated, but code that xmpcc cannot see changes it; put 'device replicate_sync in' "
      "after "
      "that code");
}

void Promises::beginLoop(const Footprint& footprint) {
  for (const Run& run : footprint)
    forEachIn(run.bytes, [](Copy& copy) {
      copy.isOverlooked |= copy.hash != hashOf(copy.use.bytes);
      return true;
    });
}

void Promises::endLoop(const Footprint& footprint) {
  for (const Run& run : footprint)
    forEachIn(run.bytes, [](Copy& copy) {
      copy.hash = hashOf(copy.use.bytes);
      return true;
    });
}

void Promises::noteInLoop(const Access& access) {
  Copy& copy = copies_.try_emplace(access.bytes.begin, access, hashOf(access.bytes)).first->second;
  if (access.is(XMP_RT_WRITES) || !copy.isNewer) copy.use = access;
  if (copy.isOverlooked && access.is(XMP_RT_READS)) refuseWrite(copy);
  if (access.is(XMP_RT_WRITES)) copy = {access, 0, true};
}

void Promises::noteOnHost(const Access& access) {
  forEachIn(access.bytes, [&](Copy& copy) {
    if (copy.isNewer && !copy.hiddenWrite && access.is(XMP_RT_READS))
      access.refuse(
          fmt::format(" in code that xmpcc cannot see, while it is replicated and {} has written it on a "
                      "device; put 'device "
                      "replicate_sync "
                      "out' before this",
                      placeOf(&copy.use.probe->site)));
    if (access.is(XMP_RT_WRITES)) copy.hiddenWrite = access;
    return true;
  });
}

void Promises::acquire(Interval bytes, xmp_rt_use use) {
  forEachIn(bytes, [&](Copy& copy) {
    // The device's value would come home over the host's.
    if (copy.isNewer && use != XMP_RT_OVERWRITE && (copy.isOverlooked || copy.hash != hashOf(copy.use.bytes)))
      refuseWrite(copy);
    copy.isNewer = false;
    return use == XMP_RT_READ;
  });
}

}  // namespace xmp
