// Two members of std::exception_ptr that GCC 11's headers began to call, in terms of two that every libstdc++ exports.
// The archive's own would bring a private std::terminate with them, which would ignore the program's handler.

void copy_construct(void** self, void* const* other) __asm__("_ZNSt15__exception_ptr13exception_ptrC1ERKS0_");
void destroy(void** self) __asm__("_ZNSt15__exception_ptr13exception_ptrD1Ev");

void add_reference(void* const* self) __asm__("_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv");
void add_reference(void* const* self) {
  void* kept;
  copy_construct(&kept, self);
}

void release(void** self) __asm__("_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv");
void release(void** self) { destroy(self); }
