#include "compile/subprocess.h"

#include "base/paths.h"
#include "base/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char cudli_program_suffix[] = "";
const char cudli_shell_letters[] = "\"`$\n";
const bool cudli_host_compiler_has_iquote = true;
const bool cudli_nvrtc_has_stack_option = true;

void cudli_path_for_compiler(const char *path, char spelling[CUDLI_PATH_MAX])
{
    cudli_path_copy(spelling, path);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

static int make_folder(char folder[CUDLI_PATH_MAX])
{
    char given[CUDLI_PATH_MAX];
    char parent[CUDLI_PATH_MAX];
    if (!realpath(cudli_setting_path("TMPDIR", given) ? given : "/tmp", parent))
        return errno;
    if (!cudli_path_format(folder, "%s/cudl-XXXXXX", parent))
        return ENAMETOOLONG;
    return mkdtemp(folder) ? 0 : errno;
}

int cudli_with_temporary_folder(void (*work)(const char *folder, void *user), void *user)
{
    sigset_t ending;
    sigset_t before;
    sigemptyset(&ending);
    sigaddset(&ending, SIGHUP);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &ending, &before);
    char folder[CUDLI_PATH_MAX];
    int error = make_folder(folder);
    if (!error) {
        work(folder, user);
        nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* This process's environment, with `temporary` in place of its TMPDIR. */
static char **environment_with(char *temporary)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **variables = calloc(count + 2, sizeof *variables);
    if (!variables)
        return NULL;
    variables[0] = temporary;
    for (size_t i = 0, kept = 1; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", 7) != 0)
            variables[kept++] = environ[i];
    return variables;
}

static int start(const char *const *arguments, char **variables, const char *log, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    /* nvcc waits for programs of its own, which it could not if it inherited an ignored SIGCHLD. */
    sigset_t reset = none;
    sigaddset(&reset, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &reset);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    if (!error)
        error =
            posix_spawn_file_actions_addopen(&files, 1, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, 1, 2);
    if (!error)
        error =
            posix_spawn(child, arguments[0], &files, &attributes, (char **)arguments, variables);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int cudli_subprocess_run(const char *const *arguments, const char *folder, const char *log,
                         int *exit_status)
{
    char temporary[CUDLI_PATH_MAX];
    *exit_status = 0;
    if (!cudli_path_format(temporary, "TMPDIR=%s", folder))
        return ENAMETOOLONG;
    char **variables = environment_with(temporary);
    pid_t child;
    int error = variables ? start(arguments, variables, log, &child) : ENOMEM;
    free(variables);
    if (error)
        return error;
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return errno;
    *exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    return 0;
}
