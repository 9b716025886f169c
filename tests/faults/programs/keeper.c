// Runs a command, adopts whatever it orphans, and ends only when every descendant has.
// It writes the command's pid to a file, and then "PID WAIT_STATUS" for each process that it reaps.
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** words) {
    if (count < 3 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0) return 1;
    const int statuses = open(words[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fork() == 0) {
        dprintf(statuses, "%d\n", getpid());
        execvp(words[2], words + 2);
        _exit(127);
    }
    int status = 0;
    for (pid_t pid; (pid = wait(&status)) > 0;) dprintf(statuses, "%d %d\n", pid, status);
    return 0;
}
