/* A library that is only linked against, for the sake of its soname. */
extern const char cudli_placeholder;
const char cudli_placeholder = 0;
