#pragma once

#include <string>
#include <vector>

#include "abi.h"

/// What the outliner leaves in a file's LLVM IR, for the steps that finish its general kernels.
namespace xmp::general {

/// Before a loop's symbol, the name of its body: a function of a reference to each parameter.
inline constexpr const char* kBodyPrefix = "xmp.body.";

// A body starts with calls of functions whose names start with these.
/// (a variable's number, its address, its size)
inline constexpr const char* kVariableMarker = "xmp.variable";
/// (a reduction's number, its object's address, whether that holds a pointer to the elements, the first row,
/// a row's size). An exported file has (the number, the address of row 0, that of the first row).
inline constexpr const char* kReducedMarker = "xmp.reduced";
/// Only an exported file or a kernel has it: (the address, the size) of what iterations have copies of, if a
/// pointer may lead there.
inline constexpr const char* kOriginalMarker = "xmp.original";
/// (a pointer's address, the first row, the count, a row's size, whether the rows keep their values)
inline constexpr const char* kSectionMarker = "xmp.section";
/// In the body, gives the address of a distributed array's element: (its descriptor, an element's size, then
/// for each dimension the subscript, and whether the node may not hold it)
inline constexpr const char* kElementMarker = "xmp.element";
/// Anywhere: (the target's address, the operand, an xmp_rt_operator, then whether it subtracts, is signed,
/// and gives the new value)
inline constexpr const char* kUpdateMarker = "xmp.update";
/// Anywhere: (the pointer through which a call is about to be made)
inline constexpr const char* kCalleeMarker = "xmp.callee";
/// Of a virtual call and its marker: the symbol of the name of the class.
inline constexpr const char* kClassAttribute = "xmp.class";
/// Stands for a call that the runtime will show is not reached. It has the reason as its kRefusalAttribute.
inline constexpr const char* kOmittedMarker = "xmp.omitted";

// Attributes of functions.
inline constexpr const char* kOutlineAttribute = "xmp-outline";  ///< A body's Outline.
inline constexpr const char* kSystemAttribute = "xmp-system";    ///< A system header declares it.
inline constexpr const char* kAliasAttribute = "xmp-alias";      ///< The host's symbol for a static one.
inline constexpr const char* kRefusalAttribute = "xmp-refusal";  ///< What it does that no kernel can.

/// Between a static object's symbol and its file's identity, in the symbol by which kernels find it.
inline constexpr const char* kAliasInfix = ".xmp.";

/// A device loop that is to become a general kernel.
struct Outline {
  struct Variable {
    enum class Sharing {
      Shared,  ///< Unless the iterations turn out to write it.
      Copied,  ///< Its word holds its value.
      Index,
      Temporary,  ///< Each iteration must write it before reading it.
      Private,
      FirstPrivate,
    };
    std::string name;
    Sharing sharing = Sharing::Shared;
    bool isParameter = false;  ///< Of the body. Otherwise it is at file scope.
    bool hasWord = false;
    long bytes = -1;
    bool isPointer = false, isArray = false;
    bool keepsLast = false;  ///< The program may read the last iteration's value.
    bool isOnlyInLoop = false;
    bool mayBeAliased = false;  ///< A pointer from outside the loop may lead to it.
    bool isReduced = false;     ///< It, or a part of it.
    bool isPart = false;        ///< It is a reference, so it may be a base or an element of a larger object.
  };
  struct Reduction {
    std::string name;
    xmp_rt_type type = XMP_RT_F64;
    xmp_rt_operator op = XMP_RT_SUM;
    long bytes = -1;  ///< Of its object, if that is a part of another.
    bool isArray = false;
    bool isPart = false;  ///< It is a section or an element, so the rest of its array is ordinary.
  };

  std::string symbol, file;
  long line = 0;
  long step = 0;  ///< 0 unless it is a constant.
  std::vector<Variable> variables{};
  std::vector<Reduction> reductions{};
  std::vector<std::string> threadSafe{};
  bool isInTry = false, isDivided = false, onCpuOnly = false;
  bool isImplied = false;    ///< By OpenMP or OpenACC, whose threads run it if the kernel cannot.
  bool allowsRaces = false;  ///< Those leave open which store wins, and the order of a maximum.
  bool withCuda = false, withOpenCl = false;

  /// Those of the reductions are followed by the failure's.
  long firstVariableWord() const;
  long wordOf(size_t variable) const;
};

std::string textOf(const Outline& outline);
Outline outlineFrom(const std::string& text);

}  // namespace xmp::general
