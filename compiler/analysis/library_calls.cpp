#include "analysis/library_calls.h"

#include <llvm/Support/Path.h>

#include <map>
#include <set>

#include "frontend/builtins.h"

namespace xmp {
namespace {

using Names = std::set<llvm::StringRef>;

/// Their functions keep no pointer of the caller's, apart from those in kKeepers.
const Names kHeaders{"abi.h",    "assert.h", "ctype.h",     "errno.h",      "fenv.h",       "inttypes.h",
                     "malloc.h", "math.h",   "mathcalls.h", "cmathcalls.h", "omp.h",        "resource.h",
                     "stat.h",   "stdio.h",  "stdlib.h",    "string.h",     "strings.h",    "time.h",
                     "times.h",  "unistd.h", "xmp.h",       "xmp_io.h",     "local_view.h", "indirect.h"};
const Names kKeepers{"brk",           "fmemopen", "fork",   "initstate", "open_memstream", "putenv",
                     "reallocarray",  "sbrk",     "setbuf", "setbuffer", "setstate",       "setvbuf",
                     "strtok",        "syscall",  "vfork",  "xmp_exit",  "xmp_finalize",   "xmp_finalize_mpi",
                     "xmp_test_async"};
/// Those of MPI's routines that are given no buffer.
const Names kMpi{"MPI_Abort", "MPI_Barrier", "MPI_Comm_rank", "MPI_Comm_size", "MPI_Wtick", "MPI_Wtime"};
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
constexpr std::array kDescribers{kDescriptorOf, "xmp_rt_whole"};
const Names kFreshResults{"asctime", "ctime",  "getenv",     "gmtime",          "localtime",
                          "realloc", "strdup", "xmp_malloc", "xmp_rt_temporary"};

/// The arguments whose product is the size of each buffer.
const std::map<llvm::StringRef, std::vector<unsigned>> kSizes{{"bzero", {1}},
                                                              {"fgets", {1}},
                                                              {"fread", {1, 2}},
                                                              {"fwrite", {1, 2}},
                                                              {"memchr", {2}},
                                                              {"memcmp", {2}},
                                                              {"memcpy", {2}},
                                                              {"memmove", {2}},
                                                              {"memset", {2}},
                                                              {"pread", {2}},
                                                              {"pwrite", {2}},
                                                              {"qsort", {1, 2}},
                                                              {"read", {2}},
                                                              {"write", {2}},
                                                              {"xmp_fread", {2, 3}},
                                                              {"xmp_fread_all", {2, 3}},
                                                              {"xmp_fread_shared", {2, 3}},
                                                              {"xmp_fwrite", {2, 3}},
                                                              {"xmp_fwrite_all", {2, 3}},
                                                              {"xmp_fwrite_shared", {2, 3}}};

bool isKnown(const clang::SourceManager& sources, const clang::FunctionDecl* function) {
  const llvm::StringRef name = identifierOf(function);
  if (name.empty() || kKeepers.contains(name) || name.contains("jmp")) return false;
  if (function->getBuiltinID() != 0 || function->hasAttr<clang::ConstAttr>()) return true;
  const clang::SourceLocation declared = sources.getExpansionLoc(function->getCanonicalDecl()->getLocation());
  return sources.isInSystemHeader(declared) &&
         (kMpi.contains(name) || kHeaders.contains(llvm::sys::path::filename(sources.getFilename(declared))));
}

/// A stream, or one of MPI's handles.
bool isHandle(const clang::ASTContext& context, clang::QualType pointee) {
  const clang::QualType file = context.getFILEType();
  return (!file.isNull() && context.hasSameUnqualifiedType(pointee, file)) ||
         (pointee->isRecordType() && pointee->isIncompleteType());
}

bool isManipulator(const clang::Expr* argument) {
  const clang::ValueDecl* named = declarationOf(argument);
  return llvm::isa_and_nonnull<clang::FunctionDecl>(named) && named->isInStdNamespace();
}

/// A function of C++'s library can reach nothing but its arguments if those are all inert.
std::optional<LibraryCall> inertCallOf(const clang::FunctionDecl* callee, const clang::Expr* call) {
  const Arguments arguments(call);
  const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
  const bool swaps = identifierOf(callee) == "swap";
  LibraryCall result;
  result.waits = identifierOf(callee) == "now";
  result.returnsOwnMemory = true;
  if (made != nullptr ? !endsQuietly(made->getType())
                      : arguments.values.empty() && arguments.object == nullptr && !result.waits &&
                            !callee->isConstexpr())
    return std::nullopt;
  if (made != nullptr && !isInert(made->getType()) &&
      !isInert(containerOf(made->getType()).value_or(Container{{}, made->getType(), {}}).element))
    return std::nullopt;
  std::vector<const clang::Expr*> all = arguments.values;
  if (arguments.object != nullptr) all.push_back(arguments.object);
  for (const clang::Expr* argument : all) {
    const clang::QualType type = argument->getType();
    // A loop may use its characters.
    if (standardName(type) == "basic_string") return std::nullopt;
    const bool isText =
        (type->isPointerType() || type->isArrayType()) && type->getPointeeOrArrayElementType()->isCharType();
    if (isManipulator(argument) || (isText && isa<clang::StringLiteral>(argument->IgnoreParenImpCasts())))
      continue;
    if (isText && argument->isPRValue() && type->getPointeeType().isConstQualified()) {
      result.uses.push_back({argument, false, all.size() <= 2});
    } else if (!isInert(type) && !(swaps && (type->isPointerType() || standardName(type) == "vector"))) {
      return std::nullopt;
    } else if (argument->isGLValue()) {
      result.objects.push_back(argument);
    }
  }
  return result;
}

}  // namespace

std::optional<LibraryCall> libraryCallOf(const clang::ASTContext& context, const clang::Expr* expr) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(expr);
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  const clang::FunctionDecl* callee = made != nullptr   ? made->getConstructor()
                                      : call != nullptr ? call->getDirectCallee()
                                                        : nullptr;
  const clang::SourceManager& sources = context.getSourceManager();
  if (callee == nullptr || (callee->hasBody() && !sources.isInSystemHeader(callee->getBody()->getBeginLoc())))
    return std::nullopt;
  llvm::StringRef name = identifierOf(callee);
  if (llvm::is_contained(kBuiltins, name))
    return LibraryCall{.uses = {}, .objects = {}, .returnsOwnMemory = true};
  if (call == nullptr || !isKnown(sources, callee) || isa<clang::CXXMethodDecl>(callee)) {
    const bool isLibrary = context.getLangOpts().CPlusPlus && !callee->isExternC() &&
                           sources.isInSystemHeader(callee->getLocation());
    return isLibrary ? inertCallOf(callee, expr) : std::nullopt;
  }
  LibraryCall result;
  result.waits = kClocks.contains(name) || kMpi.contains(name);
  name.consume_front("__builtin_");
  result.releases = name == "free" || name == "realloc";
  for (const auto& [position, argument] : llvm::enumerate(call->arguments())) {
    if (!argument->getType()->isPointerType() || argument->isGLValue() || name == "xmp_malloc" ||
        // The runtime fetches what it needs of an array.
        llvm::is_contained(kDescribers, identifierOf(calleeOf(argument->IgnoreParenImpCasts()))))
      continue;
    const clang::QualType pointee = argument->getType()->getPointeeType();
    if (pointee->isFunctionType()) {
      const auto* named = dyn_cast<clang::DeclRefExpr>(argument->IgnoreParenCasts());
      result.comparison = named != nullptr ? dyn_cast<clang::FunctionDecl>(named->getDecl()) : nullptr;
      if (name != "qsort" || result.comparison == nullptr) return std::nullopt;
      continue;
    }
    if (isHandle(context, pointee)) continue;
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
