#pragma once

#include <map>
#include <set>

#include "ir/walk.h"

namespace xmp::codegen {

enum class Dialect { Cpu, Cuda, OpenCl };

/// Gives the `#line` of a place in the user's source, or nothing for one in a library.
using LineMarker = std::function<std::string(Location)>;

/// Prints one function's IR in a dialect of C.
/// Every name from the IR ends in an underscore, so that it is no keyword, macro or function of any dialect.
class Printer {
 public:
  /// Structs' names start with `prefix`, which keeps those of different kernels apart.
  Printer(Dialect dialect, std::string prefix) : dialect_(dialect), prefix_(std::move(prefix)) {}

  std::string name(const ir::Variable* variable);
  std::string type(ir::Type type) const;
  std::string record(const ir::Record& record) const;
  std::string expression(const ir::Expr& expr, int precedence = 0);
  std::string block(const ir::Block& statements, int depth = 1);
  /// The definitions with which a kernel's function starts.
  std::string tables(ir::Kernel& kernel);
  /// A kernel's statements, each on the user's line that it comes from, or else on that of `loop`.
  std::string markedBlock(const ir::Block& statements, const LineMarker& marker, Location loop);

  /// Whether the test of a loop without a barrier goes through the macro `DIVERGENT`.
  bool marksDivergence = false;

 private:
  std::string loopTest(const ir::Stmt& loop, const ir::Expr& test);
  std::string constant(const ir::Node& node) const;
  std::string reference(const ir::Node& node);
  std::string mathName(const ir::Node& node) const;
  std::string intrinsic(const ir::Node& node);
  std::string list(std::span<const ir::Expr> values);
  std::string call(const std::string& function, std::span<const ir::Expr> arguments);
  std::string declarator(const ir::Variable* variable);
  std::string statement(const ir::Stmt& each, int depth);
  std::string loopHeader(const ir::Stmt& loop);
  std::string foldOverLanes(const ir::Stmt& loop, int depth);
  ir::Stmt withWideIndex(ir::Stmt loop);
  void follow(const ir::Stmt& each);

  Dialect dialect_;
  std::string prefix_;
  std::map<const ir::Variable*, std::string> names_;
  std::set<std::string> taken_;
  std::deque<ir::Variable> wideIndices_;
  std::map<int, int> labels_;  ///< From the IR's labels, which schedules repeat, to the printed ones.
  int printedLabels_ = 0;
  LineMarker marker_;
  std::string mark_;  ///< Of the latest statement that had a place.
};

}  // namespace xmp::codegen
