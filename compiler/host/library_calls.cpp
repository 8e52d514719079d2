#include "host/library_calls.h"

#include <clang/AST/Attr.h>
#include <llvm/Support/Path.h>

#include <map>
#include <set>

namespace xmp {
namespace {

using Names = std::set<llvm::StringRef>;

/// Their functions keep no pointer of the caller's, apart from those in kKeepers.
const Names kHeaders{"assert.h",   "ctype.h", "errno.h",     "fenv.h",       "inttypes.h",
                     "malloc.h",   "math.h",  "mathcalls.h", "cmathcalls.h", "omp.h",
                     "resource.h", "stat.h",  "stdio.h",     "stdlib.h",     "string.h",
                     "strings.h",  "time.h",  "times.h",     "unistd.h",     "xmp.h"};
const Names kKeepers{"brk",      "fmemopen",     "fork",   "initstate", "open_memstream",
                     "putenv",   "reallocarray", "sbrk",   "setbuf",    "setbuffer",
                     "setstate", "setvbuf",      "strtok", "syscall",   "vfork"};
/// MPI's are blocking, so they are done with their buffers when they return.
const Names kMpi{"MPI_Abort",     "MPI_Allgather", "MPI_Allgatherv", "MPI_Allreduce", "MPI_Alltoall",
                 "MPI_Alltoallv", "MPI_Barrier",   "MPI_Bcast",      "MPI_Comm_rank", "MPI_Comm_size",
                 "MPI_Exscan",    "MPI_Gather",    "MPI_Gatherv",    "MPI_Recv",      "MPI_Reduce",
                 "MPI_Scan",      "MPI_Scatter",   "MPI_Scatterv",   "MPI_Send",      "MPI_Sendrecv",
                 "MPI_Wtick",     "MPI_Wtime"};
const Names kClocks{"__builtin_ia32_rdtsc",
                    "__builtin_ia32_rdtscp",
                    "__builtin_readcyclecounter",
                    "__rdtsc",
                    "clock",
                    "clock_gettime",
                    "getrusage",
                    "gettimeofday",
                    "omp_get_wtime",
                    "time",
                    "times",
                    "timespec_get"};
const Names kFreshResults{"asctime", "ctime", "getenv", "gmtime", "localtime", "realloc", "strdup"};

/// The arguments whose product is the size of each buffer.
const std::map<llvm::StringRef, std::vector<unsigned>> kSizes{
    {"bzero", {1}},  {"fgets", {1}},    {"fread", {1, 2}}, {"fwrite", {1, 2}}, {"memchr", {2}},
    {"memcmp", {2}}, {"memcpy", {2}},   {"memmove", {2}},  {"memset", {2}},    {"pread", {2}},
    {"pwrite", {2}}, {"qsort", {1, 2}}, {"read", {2}},     {"write", {2}}};

bool isKnown(const clang::SourceManager& sources, const clang::FunctionDecl* function) {
  const llvm::StringRef name = function->getName();
  if (kKeepers.contains(name) || name.contains("jmp")) return false;
  if (function->getBuiltinID() != 0 || function->hasAttr<clang::ConstAttr>()) return true;
  const clang::SourceLocation declared = sources.getExpansionLoc(function->getCanonicalDecl()->getLocation());
  return sources.isInSystemHeader(declared) &&
         (kMpi.contains(name) || kHeaders.contains(llvm::sys::path::filename(sources.getFilename(declared))));
}

bool holdsPointers(const clang::ASTContext& context, clang::QualType type) {
  type = context.getBaseElementType(type);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  return type->isPointerType() || (record != nullptr && record->getName() != "tm" &&
                                   llvm::any_of(record->fields(), [&](const auto* field) {
                                     return holdsPointers(context, field->getType());
                                   }));
}

/// Whether the file gives some stream its own memory to read or write.
bool hasStreamsInMemory(const clang::ASTContext& context) {
  return llvm::any_of(std::array{"fmemopen", "open_memstream"}, [&](const char* name) {
    return llvm::any_of(context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)),
                        std::mem_fn(&clang::Decl::isReferenced));
  });
}

/// A stream, or one of MPI's handles.
bool isHandle(const clang::ASTContext& context, clang::QualType pointee) {
  const clang::QualType file = context.getFILEType();
  return (!file.isNull() && context.hasSameUnqualifiedType(pointee, file)) ||
         (pointee->isRecordType() && pointee->isIncompleteType());
}

}  // namespace

std::optional<LibraryCall> libraryCallOf(const clang::ASTContext& context, const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  const clang::SourceManager& sources = context.getSourceManager();
  if (callee == nullptr ||
      (callee->hasBody() && !sources.isInSystemHeader(callee->getBody()->getBeginLoc())) ||
      !isKnown(sources, callee))
    return std::nullopt;
  llvm::StringRef name = callee->getName();
  LibraryCall result;
  result.waits = kClocks.contains(name) || name.starts_with("MPI_");
  name.consume_front("__builtin_");
  result.releases = name == "free" || name == "realloc";
  for (const auto& [position, argument] : llvm::enumerate(call->arguments())) {
    if (!argument->getType()->isPointerType()) continue;
    const clang::QualType pointee = argument->getType()->getPointeeType();
    if (pointee->isFunctionType()) {
      const auto* named = dyn_cast<clang::DeclRefExpr>(argument->IgnoreParenCasts());
      result.comparison = named != nullptr ? dyn_cast<clang::FunctionDecl>(named->getDecl()) : nullptr;
      if (name != "qsort" || result.comparison == nullptr) return std::nullopt;
      continue;
    }
    if (isHandle(context, pointee)) {
      if (!pointee->isIncompleteType() && hasStreamsInMemory(context)) return std::nullopt;
      // A derived datatype may reach any address, and an operator may be the program's own.
      const llvm::StringRef handle = pointee->getAsRecordDecl()->getName();
      if ((handle == "ompi_datatype_t" || handle == "ompi_op_t") && !argument->isEvaluatable(context))
        return std::nullopt;
      continue;
    }
    if (holdsPointers(context, pointee) && !name.starts_with("strto") && name != "posix_memalign" &&
        !name.starts_with("va_"))
      return std::nullopt;
    const bool isPrinted = name.ends_with("printf") && position >= callee->getNumParams();
    if (isPrinted && !pointee->isIntegerType()) continue;  // %p
    LibraryCall::Use use{argument, !pointee.isConstQualified() && !(isPrinted && pointee->isCharType())};
    if (kSizes.contains(name))
      for (const unsigned factor : kSizes.at(name))
        if (factor < call->getNumArgs()) use.factors.push_back(call->getArg(factor));
    // With a precision or a limit, the characters need not end in a zero.
    const bool isLimited = name.starts_with("strn") ||
                           (isPrinted && llvm::any_of(call->arguments(), [](const clang::Expr* each) {
                              const auto* format =
                                  dyn_cast<clang::StringLiteral>(each->IgnoreParenImpCasts());
                              return format != nullptr && format->getBytes().contains(".*s");
                            }));
    use.isString = pointee->isCharType() && !use.write && use.factors.empty() && !isLimited;
    result.uses.push_back(use);
  }
  result.returnsOwnMemory = result.uses.empty() || kFreshResults.contains(name);
  return result;
}

}  // namespace xmp
