#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclGroup.h>

#include "frontend/parse.h"

namespace xmp {

/// Keeps what the parser and Sema tell a code generator, so that one can be told later, if it is needed.
class DeclarationRecorder : public clang::ASTConsumer {
 public:
  explicit DeclarationRecorder(Declarations& kept) : kept_(kept) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    kept_.emplace_back([group](clang::ASTConsumer& consumer) { consumer.HandleTopLevelDecl(group); });
    return true;
  }
  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override {
    keep(&ASTConsumer::HandleInlineFunctionDefinition, function);
  }
  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    keep(&ASTConsumer::HandleTagDeclDefinition, tag);
  }
  void CompleteTentativeDefinition(clang::VarDecl* variable) override {
    keep(&ASTConsumer::CompleteTentativeDefinition, variable);
  }
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override {
    keep(&ASTConsumer::HandleCXXStaticMemberVarInstantiation, variable);
  }
  void HandleVTable(clang::CXXRecordDecl* record) override { keep(&ASTConsumer::HandleVTable, record); }

 private:
  template <class Declaration>
  void keep(void (ASTConsumer::*handle)(Declaration*), Declaration* declaration) {
    kept_.emplace_back([=](clang::ASTConsumer& consumer) { (consumer.*handle)(declaration); });
  }

  Declarations& kept_;
};

}  // namespace xmp
