#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>

#include "frontend/builtins.h"
#include "frontend/desugar.h"
#include "frontend/section_pairing.h"

namespace xmp {
namespace {

using clang::SourceLocation;

/// The loops that one assignment stands for.
class SectionLoops {
 public:
  /// `pairing` is that of its `array` directive.
  SectionLoops(const TokenText& text, const SectionAssignment& assignment,
               std::optional<SectionPairing> pairing)
      : text_(text),
        assignment_(assignment),
        left_(assignment.sections[0]),
        pairing_(std::move(pairing)),
        start_(text.sources.getExpansionLoc(text.tokens[left_.tokens.begin].getLocation())) {}

  std::string text() {
    if (!pairing_) fixSubscripts();
    for (const ArraySection& section : assignment_.sections)
      for (size_t axis = 0; axis < section.triplets.size(); ++axis) declare(section, axis);
    std::vector<std::string> counters;
    for (size_t axis = 0; axis < left_.triplets.size(); ++axis)
      counters.push_back(fmt::format("xmp__at{}", axis));
    for (size_t axis = 0; axis < counters.size(); ++axis) {
      const std::optional<size_t> range = pairing_ ? pairing_->ranges[axis] : std::nullopt;
      range ? followTemplate(pairing_->on, *range, counters[axis]) : count(counters[axis]);
    }
    if (pairing_) distribute(*pairing_, counters);

    const std::string left = element({left_.tokens.begin, assignment_.op}, true);
    const std::string right = element({assignment_.op + 1, assignment_.semicolon}, true);
    const std::string op = text_.of({assignment_.op, assignment_.op + 1});
    const auto each = [&](const std::string& body) { return fmt::format("{}{{ {} }} ", loops_, body); };
    const std::string start =
        fmt::format("do {{ {} long {}, xmp__k = 0; {}", declarations_, fmt::join(counters, ", "), checks_);
    // A single value is evaluated once, and only by a node that has a use for it.
    if (assignment_.sections.size() == 1 && op == "=")
      return fmt::format(
          "{}{{ __extension__ __typeof__({}) xmp__value[1] = {{{}}}; {}}} }} while (0);", start, left,
          text_.isCxx ? "" : "0",
          each(fmt::format("if (!xmp__k++) xmp__value[0] = {}; {} = xmp__value[0];", right, left)));
    return fmt::format(
        "{start} if ({apart}(0, sizeof((void)({left}), 0), sizeof((void)({right}), 0))) {{ {direct}}} else "
        "{{ "
        "__typeof__({left}) *xmp__copy; {counting}"
        "xmp__copy = (__typeof__(xmp__copy))xmp_rt_temporary(__FILE__, __LINE__, xmp__k * (long)sizeof "
        "*xmp__copy); "
        "xmp__k = 0; {reading} xmp__k = 0; {writing} xmp_rt_free(xmp__copy); }} }} while (0);",
        fmt::arg("start", start), fmt::arg("apart", kApart), fmt::arg("left", left), fmt::arg("right", right),
        fmt::arg("direct", each(fmt::format("{} {} {};", left, op, right))),
        fmt::arg("counting", each("xmp__k++;")),
        fmt::arg("reading",
                 each(fmt::format("{}xmp__copy[xmp__k] {} {}; xmp__k++;",
                                  op == "=" ? "" : "xmp__copy[xmp__k] = " + left + "; ", op, right))),
        fmt::arg("writing", each(left + " = xmp__copy[xmp__k++];")));
  }

 private:
  /// With each triplet replaced by the current element's subscript, or else by 0.
  std::string element(TokenRange range, bool isCurrent) const {
    std::string text;
    for (auto at = subscripts_.lower_bound(range.begin); at != subscripts_.end() && at->first < range.end;
         ++at) {
      const auto& [triplet, name, axis] = at->second;
      if (triplet.open < range.begin) continue;
      const std::string subscript = !axis ? name
                                    : isCurrent
                                        ? fmt::format("{}.first + {}{}", name, positions_[*axis],
                                                      triplet.step.empty() ? "" : " * " + name + ".step")
                                        : "0";
      text += fmt::format("{}[{}]", text_.of({range.begin, triplet.open}), subscript);
      range.begin = triplet.close + 1;
    }
    return text + text_.of(range);
  }

  /// A subscript of the left side that reads memory or has effects is evaluated once, before any element
  /// changes.
  void fixSubscripts() {
    using namespace clang::tok;
    const Tokens tokens = text_.tokens;
    for (size_t at = left_.tokens.begin; at < left_.tokens.end; at = partnerOf(tokens, at) + 1) {
      const TokenRange inside{at + 1, partnerOf(tokens, at)};
      const auto mayChange = [](const clang::Token& token) {
        return token.isOneOf(l_square, l_paren, plusplus, minusminus);
      };
      if (tokens[at].isNot(l_square) || tripletAt(tokens, at, text_.isCxx) ||
          tokens[at].getLocation().isMacroID() ||
          std::none_of(&tokens[inside.begin], &tokens[inside.end], mayChange))
        continue;
      const std::string name = fmt::format("xmp__fixed{}", subscripts_.size());
      declarations_ +=
          fmt::format("const {} {} = ({}); ", text_.isCxx ? "auto" : "long", name, text_.of(inside));
      subscripts_[at] = {{at, inside.end}, name, std::nullopt};
    }
  }

  void declare(const ArraySection& section, size_t axis) {
    const Triplet& triplet = section.triplets[axis];
    const std::string value = text_.ofTriplet(element({section.tokens.begin, triplet.open}, false), triplet);
    const auto isTriplet = [](const auto& each) { return each.second.axis.has_value(); };
    const std::string name = fmt::format("xmp__section{}", std::ranges::count_if(subscripts_, isTriplet));
    subscripts_[triplet.open] = {triplet, name, axis};
    addTriplet(name, value, axis);
  }

  void addTriplet(const std::string& name, const std::string& value, size_t axis) {
    declarations_ += fmt::format("const xmp_rt_triplet {} = {}; ", name, value);
    if (name != lengthOf(axis))
      checks_ += fmt::format("xmp_rt_require_conforming(__FILE__, __LINE__, {}.count, {}.count); ",
                             lengthOf(axis), name);
  }

  static std::string lengthOf(size_t axis) { return fmt::format("xmp__section{}", axis); }

  /// This and the next add the loop over the next dimension.
  void count(const std::string& counter) {
    loops_ += fmt::format("for ({0} = 0; {0} < {1}.count; {0}++) ", counter, lengthOf(positions_.size()));
    positions_.push_back(counter);
  }

  /// The loop runs upward over the template's indices.
  void followTemplate(const Reference& on, size_t range, const std::string& counter) {
    const auto number = [](const std::optional<Expression>& part) {
      return part ? "(long)" + part->text() : "XMP_RT_ABSENT";
    };
    const Subscript& subscript = on.subscripts[range];
    const std::string name = fmt::format("xmp__on{}", positions_.size());
    addTriplet(name,
               fmt::format(
                   "xmp_rt_space_triplet(__FILE__, __LINE__, xmp_desc_of({}), {}, {}, {}, {}, {})", on.text(),
                   range, number(subscript.first), number(on.parenthesised ? subscript.second : std::nullopt),
                   number(on.parenthesised ? std::nullopt : subscript.second), number(subscript.step)),
               positions_.size());
    const std::string stride = subscript.step ? fmt::format("xmp_rt_max({0}.step, -{0}.step)", name) : "1";
    declarations_ += fmt::format(
        "const long {0}_stride = {1}, {0}_low = xmp_rt_min({0}.first, {0}.first + ({0}.count - 1) * "
        "{0}.step); ",
        name, stride);
    loops_ += fmt::format("for ({0} = {1}_low; {0} < {1}_low + {1}.count * {1}_stride; {0} += {1}_stride) ",
                          counter, name);
    positions_.push_back(
        fmt::format("({} - {}.first){}", counter, name, subscript.step ? " / " + name + ".step" : ""));
  }

  /// Puts a `loop` directive before the loops.
  void distribute(const SectionPairing& pairing, const std::vector<std::string>& counters) {
    const Reference& on = pairing.on;
    std::vector<std::string> words;
    for (const auto& [axis, subscript] : llvm::enumerate(on.subscripts))
      words.push_back(subscript.isRange  ? counters[llvm::find(pairing.ranges, axis) - pairing.ranges.begin()]
                      : subscript.isStar ? "*"
                                         : subscript.first.value().text());
    if (on.parenthesised) std::ranges::reverse(words);
    const std::string reference = on.parenthesised ? fmt::format("({})", fmt::join(words, ", "))
                                                   : fmt::format("[{}]", fmt::join(words, "]["));
    loops_.insert(0, text_.respelling.directive(start_, "loop on " + on.text() + reference) +
                         lineMarker(text_.sources, start_) + "\n");
  }

  struct Named {
    Triplet triplet;
    std::string name;
    std::optional<size_t> axis;  ///< Absent for a single subscript.
  };

  const TokenText& text_;
  const SectionAssignment& assignment_;
  const ArraySection& left_;
  std::optional<SectionPairing> pairing_;
  SourceLocation start_;
  std::map<size_t, Named> subscripts_;  ///< By the position of the bracket.
  std::vector<std::string> positions_;  ///< Of the current element, along each dimension.
  std::string declarations_, checks_, loops_;
};

}  // namespace

void desugarSections(const clang::Preprocessor& preprocessor, const Recording& recording,
                     Respelling& respelling, Reporter& reporter) {
  const TokenText text(preprocessor, recording, respelling);
  const Tokens tokens = text.tokens;
  std::map<size_t, const RawPragma*> directives;
  for (const RawPragma& pragma : recording.pragmas)
    if (pragma.isOurs) directives[pragma.position] = &pragma;
  const auto directiveAt = [&](size_t position) {
    return directives.contains(position) ? nameOf(preprocessor, *directives[position]) : "";
  };
  const auto skipStatement = [&](size_t& position) {
    while (position + 2 < tokens.size() && tokens[position].isNot(clang::tok::semi)) ++position;
  };

  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (directiveAt(at) == "gmove") skipStatement(at);
    if (tokens[at].isNot(clang::tok::l_square) || !text.isUsers(at) || !tripletAt(tokens, at, text.isCxx))
      continue;
    reporter.attempt([&] {
      const SectionAssignment assignment = assignmentAt(tokens, at, text.isCxx);
      at = assignment.semicolon;
      std::vector<size_t> joints{assignment.op, assignment.semicolon};
      for (const ArraySection& section : assignment.sections) llvm::append_range(joints, jointsOf(section));
      if (!text.areInSight(joints, "an array section")) return;
      const size_t first = assignment.sections[0].tokens.begin;
      const RawPragma* array = directiveAt(first) == "array" ? directives[first] : nullptr;
      const std::optional<Reference> on =
          array != nullptr ? directiveOf(preprocessor, *array, tokens.subspan(first)).on : std::nullopt;
      const auto pairing =
          on ? std::optional(pairWithTemplate(preprocessor, recording, text, assignment, *on)) : std::nullopt;
      text.replace({first, assignment.semicolon + 1}, SectionLoops(text, assignment, pairing).text());
      if (array != nullptr) respelling.replace(array->begin, array->end, "");
    });
    skipStatement(at);
  }
}

}  // namespace xmp
