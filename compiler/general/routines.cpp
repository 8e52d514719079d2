#include "general/routines.h"

#include <llvm/ADT/StringExtras.h>

#include <complex>

namespace xmp::general {
namespace {

constexpr llvm::StringRef kOnDevices =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs "
    "fdim floor fma fmax fmin "
    "fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb nextafter pow remainder rint round sin sinh "
    "sqrt tan tanh tgamma trunc";
constexpr llvm::StringRef kOnlyOnHost =
    "j0 j1 jn y0 y1 yn nexttoward cacos cacosh casin casinh catan catanh ccos ccosh cexp clog cpow cproj "
    "csin csinh csqrt ctan ctanh cabs carg";

bool isAmong(llvm::StringRef name, llvm::StringRef list) {
  return llvm::is_contained(llvm::split(list, ' '), name);
}

/// For `double`, if it is listed under any of its three names.
llvm::StringRef listedName(const Function& function, llvm::StringRef list) {
  static const std::map<llvm::StringRef, llvm::StringRef> kSynonyms{
      {"maxnum", "fmax"},  {"minnum", "fmin"},  {"nearbyint", "rint"}, {"roundeven", "rint"},
      {"lrint", "rint"},   {"llrint", "rint"},  {"lround", "round"},   {"llround", "round"},
      {"scalbn", "ldexp"}, {"scalbln", "ldexp"}};
  const llvm::StringRef name =
      function.isIntrinsic() ? function.getName().split('.').second.split('.').first : function.getName();
  for (llvm::StringRef stem : {name, name.ends_with("f") || name.ends_with("l") ? name.drop_back() : name}) {
    if (kSynonyms.contains(stem)) stem = kSynonyms.at(stem);
    if (isAmong(stem, list)) return stem;
  }
  return "";
}

}  // namespace

std::string deviceMathName(const Function& function) {
  return function.isDeclaration() ? listedName(function, kOnDevices).str() : "";
}

llvm::SmallVector<llvm::StringRef> deviceMathNames() { return llvm::to_vector(llvm::split(kOnDevices, ' ')); }

bool isMath(const Function& function) {
  return function.isDeclaration() &&
         (!listedName(function, kOnDevices).empty() || !listedName(function, kOnlyOnHost).empty());
}

unsigned sizeArgumentsOf(const Value* call) {
  return calls(call, "calloc") ? 2
         : calls(call, "malloc") || calls(call, "_Znwm") || calls(call, "_Znam") ||
                 calls(call, "_ZnwmRKSt9nothrow_t")
             ? 1
             : 0;
}

long bytesOf(xmp_rt_type type) {
  constexpr std::array kSizes{
#define XMP_TYPE(name, own) sizeof(own),
#include "types.def"
  };
  return static_cast<long>(kSizes.at(type));
}

bool frees(const Value* call) {
  return calleeOf(call) != nullptr &&
         isAmong(calleeOf(call)->getName(), "free _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm");
}

}  // namespace xmp::general
