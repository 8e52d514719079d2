#include "api/progress.h"

#include <fmt/core.h>

#include <exception>

#include "comm/departures.h"
#include "comm/notices.h"
#include "comm/world.h"
#include "core/messages.h"

namespace xmp {

void Progress::watch(ExitGate& gate) {
  notices::start();
  departures::start([this, &gate] {
    gate.giveWay();
    return latest_;
  });
  static const Progress& self = *this;
  static const std::terminate_handler kPrevious = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::bad_alloc&) {
      fail(self.latest_, fmt::format("rank {} is out of memory{}", world::rank(),
                                     self.latest_ != nullptr ? ", in or after this directive" : ""));
    } catch (...) {
      kPrevious();
    }
    kPrevious();
  });
}

void Progress::leave(int status, const std::function<void()>& whenEarly) const {
  departures::leave(status == 0, [&] {
    if (status == 0) return whenEarly();
    fail(latest_,
         fmt::format("rank {} has exited with status {}{}, while others go on", world::rank(), status,
                     latest_ != nullptr ? " after this directive" : ""),
         status % 256 != 0 ? status : 1);
  });
  notices::stop();
}

}  // namespace xmp
