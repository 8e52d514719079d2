#pragma once

#include "lower/body/body.h"

namespace xmp {

/// Turns spawned calls into records, and their functions into the kernel's kinds of task.
class Tasks {
 public:
  Tasks(const Placed& placed, Builder& builder, Objects& objects, BodyLowering& body)
      : placed_(placed), builder_(builder), objects_(objects), body_(body) {}

  /// `isImplied`: the call has no directive, but is recursive.
  void spawn(const clang::FunctionDecl* callee, const clang::CallExpr* call, bool isImplied);
  void addTasks();

 private:
  /// A function, with what a call's record holds of its object, if any, and of its arguments.
  struct Task {
    const clang::FunctionDecl* function = nullptr;
    const clang::CallExpr* call = nullptr;
    std::vector<clang::QualType> types{};
    std::vector<std::optional<Place>> targets{};  ///< Of the pointers among them. The subscripts vary.
  };
  long kindOf(Task wanted, const std::vector<ir::Variable*>& variables);
  ir::Block taskBody(long kind);
  static void forEachPart(const Place& whole, const std::function<void(const Place&)>& visit);
  /// What holds the values of objects that the kernel has made.
  std::vector<ir::Variable*> variablesOf(const std::vector<Place>& arguments);
  void copyWhole(const Place& to, const Place& from, ir::Type type, std::span<const long> extents);

  const Placed& placed_;
  Builder& builder_;
  Objects& objects_;
  BodyLowering& body_;
  clang::ASTContext& context_ = placed_.context;
  ir::Kernel& kernel_ = builder_.kernel;
  std::vector<Task> kinds_;
};

}  // namespace xmp
