#include "terminal.h"

#include "base/job.h"
#include "base/numbers.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 20,
    SECONDS_TO_STOP = 3
};
static const double SECONDS_BEFORE_PROGRESS = 0.25, SECONDS_PER_REDRAW = 0.1;

static volatile sig_atomic_t received_signal;
static bool muted, shows_notes, shows_progress, progress_on_screen;
static double start_time, next_redraw;

static void die_of_signal(__attribute__((unused)) int cause)
{
    (void)signal(received_signal, SIG_DFL);
    (void)raise(received_signal);
}

/* The alarm ends a run that is stuck where it cannot poll, such as a read from a pipe. */
static void note_signal(int number)
{
    if (!received_signal)
        alarm(SECONDS_TO_STOP);
    received_signal = number;
    (void)signal(SIGALRM, die_of_signal);
}

static void catch_unless_ignored(int number)
{
    struct sigaction previous, action = {.sa_handler = note_signal};
    if (sigaction(number, NULL, &previous) == 0 && previous.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

static void draw_progress(const char *stage, double fraction, double seconds)
{
    fprintf(stderr, "\r\033[K%.36s ", stage);
    if (fraction >= 0) {
        char bar[BAR_WIDTH + 1] = {0};
        for (int i = 0; i < BAR_WIDTH; i++)
            bar[i] = i < (int)(fraction * BAR_WIDTH) ? '#' : '.';
        fprintf(stderr, "[%s] %3.0f%% ", bar, 100 * COF_MIN(fraction, 1));
    }
    fprintf(stderr, "%.0f s", seconds);
    fflush(stderr);
    progress_on_screen = true;
}

static bool on_progress(__attribute__((unused)) void *context, const char *stage, double fraction)
{
    if (shows_progress && stage && cof_seconds() >= next_redraw) {
        next_redraw = cof_seconds() + SECONDS_PER_REDRAW;
        draw_progress(stage, fraction, cof_seconds() - start_time);
    }
    return !received_signal;
}

static void on_message(__attribute__((unused)) void *context, cof_message_kind kind,
                       const char *text)
{

    if (kind == COF_WARNING)
        cof_terminal_message("warning: ", text);
    else if (shows_notes)
        cof_terminal_message("", text);
}

void cof_terminal_attach(cof_run *run, bool quiet)
{
    run->progress = on_progress;
    run->message = on_message;
    shows_notes = !quiet;
    const char *terminal = getenv("TERM");
    shows_progress =
        !quiet && !muted && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    start_time = cof_seconds();
    next_redraw = start_time + SECONDS_BEFORE_PROGRESS;
    catch_unless_ignored(SIGINT);
    catch_unless_ignored(SIGTERM);
    catch_unless_ignored(SIGHUP);
    /* A closed pipe or a file size limit should fail a write, and not end the run unannounced. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

void cof_terminal_mute(void)
{
    muted = true;
}

void cof_terminal_clear(void)
{
    if (progress_on_screen) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    progress_on_screen = false;
}

void cof_terminal_message(const char *prefix, const char *text)
{
    if (muted)
        return;
    cof_terminal_clear();
    fputs(prefix, stderr);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fputc(*c < ' ' && *c != '\n' && *c != '\t' ? '?' : *c, stderr);
    fputc('\n', stderr);
}

void cof_terminal_end_if_signalled(void)
{
    if (!received_signal || muted)
        return;
    cof_terminal_message("cofactor: ", "interrupted");
    die_of_signal(received_signal);
}
