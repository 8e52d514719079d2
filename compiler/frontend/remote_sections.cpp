#include "frontend/remote_sections.h"

#include <fmt/format.h>

#include "frontend/builtins.h"

namespace xmp {
namespace {

using namespace clang::tok;

/// A section or an element, of this image or another, and C for what the runtime needs of it.
class Side {
 public:
  /// `coindex` is null for this node's own memory.
  Side(const TokenText& text, TokenRange object, const Coindex* coindex)
      : section{object, tripletsOf(text.tokens, object, text.isCxx)},
        end(coindex != nullptr ? coindex->end : object.end),
        text_(text),
        coindex_(coindex),
        name_(fmt::format("xmp__side{}", object.begin)) {
    if (rank() > XMP_RT_MAX_RANK)
      throw UserError{text.where(object.begin),
                      fmt::format("at most {} dimensions are allowed", int{XMP_RT_MAX_RANK})};
  }

  size_t rank() const { return section.triplets.size(); }
  bool isRemote() const { return coindex_ != nullptr; }

  /// Declares its xmp_rt_lattice.
  std::string declarations() const {
    std::string code = isRemote() ? withinText(element()) : "";
    std::vector<std::string> axes;
    for (size_t axis = 0; axis < rank(); ++axis) {
      const std::string array = upTo(section.triplets[axis].open, false);
      code += fmt::format("const xmp_rt_triplet {}_{} = {}; ", name_, axis,
                          text_.ofTriplet(array, section.triplets[axis]));
      axes.push_back(
          fmt::format("{{{0}_{1}.count, {0}_{1}.step * (long)sizeof({2}[0])}}", name_, axis, array));
    }
    return code + fmt::format("__extension__ const xmp_rt_lattice {} = {{{}, (long)&{}, {}, {{{}}}}}; ",
                              name_, isRemote() ? imageText(text_, *coindex_) : "{0, 0}",
                              upTo(section.tokens.end, true), rank(),
                              axes.empty() ? "{0, 0}" : fmt::format("{}", fmt::join(axes, ", ")));
  }

  /// Its two arguments of kRegular.
  std::string measures() const {
    return fmt::format("sizeof((void)({}), 0), sizeof((void)({}), 0)", element(),
                       rank() == 0 ? element() : upTo(section.triplets[0].close + 1, false));
  }

  std::string copyFrom(const Side& source) const { return copy(name_, source.name_); }

  /// For a copy of it in this node's memory.
  std::string allocate() const {
    std::string rows;
    std::string count = "1";
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (axis > 0) rows += fmt::format("[xmp_rt_max({}_{}.count, 1)]", name_, axis);
      count += fmt::format(" * {}_{}.count", name_, axis);
    }
    return fmt::format(
        "typedef __typeof__({1}) {0}_element; __extension__ typedef {0}_element {0}_row{2}; "
        "{0}_row *{0}_copy = ({0}_row *)xmp_rt_temporary(__FILE__, __LINE__, {3} * "
        "(long)sizeof({0}_element)); "
        "__extension__ const xmp_rt_lattice {0}_here = {{{{0, 0}}, (long){0}_copy, 1, {{{{{3}, "
        "(long)sizeof({0}_element)}}}}}}; ",
        name_, element(), rows, count);
  }
  std::string fetch() const { return copy(name_ + "_here", name_); }
  std::string store() const { return copy(name_, name_ + "_here"); }
  std::string release() const { return fmt::format("xmp_rt_free((void *){}_copy); ", name_); }
  std::string standIn() const {
    std::string code = name_ + "_copy";
    for (size_t axis = 0; axis < rank(); ++axis) code += fmt::format("[0:{}_{}.count]", name_, axis);
    return code;
  }

  ArraySection section;
  size_t end;

 private:
  /// With each triplet's first subscript, or else 0.
  std::string upTo(size_t position, bool isFirst) const {
    std::string code;
    size_t copied = section.tokens.begin;
    for (size_t axis = 0; axis < rank() && section.triplets[axis].close < position; ++axis) {
      code += text_.of({copied, section.triplets[axis].open}) +
              (isFirst ? fmt::format("[{}_{}.first]", name_, axis) : "[0]");
      copied = section.triplets[axis].close + 1;
    }
    return code + text_.of({copied, position});
  }
  std::string element() const { return upTo(section.tokens.end, false); }
  std::string copy(const std::string& to, const std::string& from) const {
    return fmt::format("xmp_rt_copy(__FILE__, __LINE__, &{}, &{}, (long)sizeof({})); ", to, from, element());
  }

  const TokenText& text_;
  const Coindex* coindex_;
  std::string name_;
};

class RemoteAssignment {
 public:
  /// `coindices` start with the statement's first.
  RemoteAssignment(const TokenText& text, std::span<const Coindex> coindices)
      : text_(text), op_(coindices[0].end) {
    const Tokens tokens = text.tokens;
    const Coindex& first = coindices[0];
    const bool isLeft = isAssignment(tokens[op_]);
    if (!isLeft)
      for (op_ = first.object.begin;
           op_ > 0 && !isAssignment(tokens[op_]) && !tokens[op_].isOneOf(semi, l_brace);)
        op_ = std::min(op_, partnerOf(tokens, op_)) - 1;
    sides_.emplace_back(text, isLeft ? first.object : chainAround(tokens, op_), isLeft ? &first : nullptr);
    semicolon = statementEnd(tokens, op_);
    if (!isAssignment(tokens[op_]) || tokens[semicolon].isNot(semi) || !startsStatement(tokens, begin()))
      refuse(first);
    for (const Coindex& each : coindices.subspan(isLeft ? 1 : 0)) {
      if (each.end > semicolon) break;
      if (each.object.begin < sides_.back().end) refuse(each);
      sides_.emplace_back(text, each.object, &each);
    }
  }

  size_t begin() const { return sides_[0].section.tokens.begin; }

  void respell() const {
    const std::optional<Side> source = plainSource();
    std::vector<size_t> joints{op_, semicolon};
    for (const Side& side : sides_) llvm::append_range(joints, jointsOf(side.section));
    if (source) llvm::append_range(joints, jointsOf(source->section));
    if (!text_.areInSight(joints, "an array section")) return;
    const Side& left = sides_[0];
    std::string code = throughCopies();
    if (source) {
      const bool mustBe = source->rank() != left.rank();
      code = fmt::format("if ({}({:d}, {}, {})) {{ {}{}{}}}{}", kRegular, mustBe, left.measures(),
                         source->measures(), left.declarations(), source->declarations(),
                         left.copyFrom(*source), mustBe ? "" : " else { " + code + "}");
    }
    text_.replace({begin(), semicolon + 1}, "{ " + code + "}");
  }

  size_t semicolon = 0;

 private:
  [[noreturn]] void refuse(const Coindex& coindex) const {
    throw UserError{text_.where(coindex.object.begin),
                    "a section of another image may stand only in a statement that assigns to a section"};
  }

  /// The right side, if the statement merely copies one section.
  std::optional<Side> plainSource() const {
    const Tokens tokens = text_.tokens;
    if (tokens[op_].isNot(equal)) return std::nullopt;
    const Side right = sides_.size() > 1 ? sides_[1] : Side(text_, chainAround(tokens, semicolon), nullptr);
    const bool isAll = right.section.tokens.begin == op_ + 1 && right.end == semicolon;
    return isAll && right.rank() > 0 ? std::optional(right) : std::nullopt;
  }

  /// The same assignment, among copies in this node's memory.
  std::string throughCopies() const {
    std::string before;
    std::string statement;
    std::string after;
    size_t copied = begin();
    for (const Side& side : sides_) {
      if (!side.isRemote()) continue;
      const bool isLeft = &side == sides_.data();
      if (side.rank() == 0 && !plainSource())
        throw UserError{text_.where(begin()), "a section cannot be assigned to a single element"};
      before +=
          side.declarations() + side.allocate() + (isLeft && text_.tokens[op_].is(equal) ? "" : side.fetch());
      statement += text_.of({copied, side.section.tokens.begin}) + " " + side.standIn();
      after += (isLeft ? side.store() : "") + side.release();
      copied = side.end;
    }
    return before + statement + text_.of({copied, semicolon + 1}) + " " + after;
  }

  const TokenText& text_;
  size_t op_;
  std::vector<Side> sides_;  ///< The left one, and the others that are remote.
};

}  // namespace

void desugarRemoteSections(const TokenText& text, const std::vector<Coindex>& coindices,
                           const std::set<size_t>& elementwise, Reporter& reporter) {
  size_t done = 0;
  for (size_t at = 0; at < coindices.size(); ++at)
    reporter.attempt([&] {
      if (coindices[at].end <= done) return;
      const RemoteAssignment assignment(text, std::span(coindices).subspan(at));
      done = assignment.semicolon;
      if (!elementwise.contains(assignment.begin())) assignment.respell();
    });
}

}  // namespace xmp
