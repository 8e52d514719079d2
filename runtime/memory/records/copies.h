#pragma once

#include "memory/records/mover.h"

namespace xmp {

/// Reads and writes some records of an array wherever their newest values are, and moves no others. What a
/// device cannot do, the host does, for which whole ranges come home.
class RecordCopies {
 public:
  explicit RecordCopies(Residency& residency) : residency_(residency), mover_(residency) {}

  /// Packs the records of a list. They are there after finish().
  void read(RecordList& list, Index origin, char* packed);
  /// Gives the selected records among some bytes the values from a place, or folds those in. A place that is
  /// not packed is folded in, and must hold identities for the other records.
  void write(const Selection& selection, Interval bytes, RecordPlace from, std::optional<Folding> folding);
  /// Gives one memory the selected records among some bytes of a storage, for one launch to read. It does not
  /// become their holder, since its copy of the bytes between them stays stale.
  void supply(Memories memory, const Selection& selection, Interval bytes);
  void finish() { mover_.finish(); }

  /// Cuts some bytes by their holders, of which the host counts alone, as it does for bytes of several
  /// storages. They are numbers of `size` bytes: one that lies in two memories comes home, to be written
  /// there.
  std::vector<Copies::Stretch> stretchesOf(Interval bytes, Index size = 1);

 private:
  Residency& residency_;
  RecordMover mover_;
};

}  // namespace xmp
