#pragma once

namespace tidypool::scheduler {

/// Makes a function that the linker has put before a hook jump to that hook. It overwrites five
/// bytes. Returns false if it cannot, as on any processor but x86-64.
bool redirect(const void* function, const void* hook);

/// Whether the function surely has those five bytes.
bool has_room_for_a_jump(const void* function);

}  // namespace tidypool::scheduler
