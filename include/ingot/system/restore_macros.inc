// Undoes `hide_macros.inc`.
#pragma pop_macro("far")
#pragma pop_macro("interface")
#pragma pop_macro("max")
#pragma pop_macro("min")
#pragma pop_macro("near")
#pragma pop_macro("small")
