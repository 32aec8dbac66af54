// Hides the macros of <windows.h> that have ordinary words for names, until `restore_macros.inc`.
// Each public header has the two around its includes.
#pragma push_macro("far")
#pragma push_macro("interface")
#pragma push_macro("max")
#pragma push_macro("min")
#pragma push_macro("near")
#pragma push_macro("small")
#undef far
#undef interface
#undef max
#undef min
#undef near
#undef small
