/* Shared by the Windows files that make folders. */
#ifndef CUDLI_COMPILE_WINDOWS_PRIVATE_FOLDER_H
#define CUDLI_COMPILE_WINDOWS_PRIVATE_FOLDER_H

/* Makes a folder for this user alone. Returns 0 or an errno. */
int cudli_private_make_folder(const char *path);

#endif
