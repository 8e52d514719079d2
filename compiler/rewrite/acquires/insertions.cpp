#include "rewrite/acquires/insertions.h"

namespace xmp {

void Insertions::add(const clang::FunctionDecl* function, const clang::Stmt* statement, Form form,
                     const std::string& calls) {
  if (calls.empty()) return;
  if (!program_.isShared(function)) return insert(statement, form, calls);
  Shared& shared = shared_[{at(statement), at(statement->getEndLoc()), form}];
  shared.statement = statement;
  shared.calls[function].insert(0, calls + (shared.calls[function].empty() ? "" : ", "));
}

void Insertions::finish() {
  for (const auto& [place, shared] : shared_) {
    const auto& [function, calls] = *shared.calls.begin();
    const bool agree =
        shared.calls.size() == program_.instancesOf(function).size() &&
        llvm::all_of(shared.calls, [&first = calls](const auto& each) { return each.second == first; });
    const std::string text = agree ? calls : "XMP_RT_HOST(xmp_rt_host_any(1)), xmp_rt_expect(0)";
    editor_.within(nullptr, [&, statement = shared.statement, form = std::get<Form>(place)] {
      insert(statement, form, text);
    });
  }
}

void Insertions::insert(const clang::Stmt* statement, Form form, const std::string& calls) {
  if (form == Form::InHeader)
    return editor_.source.around(editor_.source.rangeOf(statement), calls + ", ", "");
  editor_.source.before(statement, (form == Form::InBraces ? "{ " : "") + calls + ";");
  if (form == Form::InBraces) editor_.source.after(statement, " }");
}

}  // namespace xmp
