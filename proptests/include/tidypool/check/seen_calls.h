// tidypool_instrument(TARGET MEMORY) puts this before each file, so that what the compiler would
// turn into unwatched loads and stores stays a call. It is C as well as C++.
#pragma once
#pragma GCC system_header

// A distribution's -Wp,-D_FORTIFY_SOURCE beats any -U, and brings in the built-in functions.
#undef _FORTIFY_SOURCE

// GCC expands these after it has instrumented the code, whatever -fno-builtin says.
#if !defined(__clang__) && !defined(__ASSEMBLER__)
#ifdef __cplusplus
#define TIDYPOOL_AS_CALL(name, ...) \
  (__builtin_is_constant_evaluated() ? __builtin_##name(__VA_ARGS__) : tidypool_##name(__VA_ARGS__))
extern "C" {
#else
#define TIDYPOOL_AS_CALL(name, ...) tidypool_##name(__VA_ARGS__)
#endif
#define TIDYPOOL_IS(name) __asm__(#name) __attribute__((__nothrow__))
void* tidypool_memcpy(void*, const void*, __SIZE_TYPE__) TIDYPOOL_IS(memcpy);
void* tidypool_memmove(void*, const void*, __SIZE_TYPE__) TIDYPOOL_IS(memmove);
void* tidypool_memset(void*, int, __SIZE_TYPE__) TIDYPOOL_IS(memset);
int tidypool_memcmp(const void*, const void*, __SIZE_TYPE__) TIDYPOOL_IS(memcmp);
// For a file that defines _FORTIFY_SOURCE itself.
void* tidypool_memcpy_chk(void*, const void*, __SIZE_TYPE__, __SIZE_TYPE__)
    TIDYPOOL_IS(__memcpy_chk);
void* tidypool_memmove_chk(void*, const void*, __SIZE_TYPE__, __SIZE_TYPE__)
    TIDYPOOL_IS(__memmove_chk);
void* tidypool_memset_chk(void*, int, __SIZE_TYPE__, __SIZE_TYPE__) TIDYPOOL_IS(__memset_chk);
char* tidypool_strcpy_chk(char*, const char*, __SIZE_TYPE__) TIDYPOOL_IS(__strcpy_chk);
char* tidypool_strncpy_chk(char*, const char*, __SIZE_TYPE__, __SIZE_TYPE__)
    TIDYPOOL_IS(__strncpy_chk);
#undef TIDYPOOL_IS
#ifdef __cplusplus
}
#endif

#define __builtin_memcpy(...) TIDYPOOL_AS_CALL(memcpy, __VA_ARGS__)
#define __builtin_memmove(...) TIDYPOOL_AS_CALL(memmove, __VA_ARGS__)
#define __builtin_memset(...) TIDYPOOL_AS_CALL(memset, __VA_ARGS__)
#define __builtin_memcmp(...) TIDYPOOL_AS_CALL(memcmp, __VA_ARGS__)
#define __builtin___memcpy_chk(...) tidypool_memcpy_chk(__VA_ARGS__)
#define __builtin___memmove_chk(...) tidypool_memmove_chk(__VA_ARGS__)
#define __builtin___memset_chk(...) tidypool_memset_chk(__VA_ARGS__)
#define __builtin___strcpy_chk(...) tidypool_strcpy_chk(__VA_ARGS__)
#define __builtin___strncpy_chk(...) tidypool_strncpy_chk(__VA_ARGS__)
#endif
