/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <wchar.h>

#include "ui/signal_restore.h"

enum { ESCAPE_DELAY_MS = 25, MAX_SCREEN_SIDE = 2000 };

struct terminal {
	FILE *file;
	int resize_fd;
	SCREEN *screen;
	enum terminal_mode mode;
	struct termios found;
	struct winsize size;
	bool unicode, colour;
};

/* Text uses the terminal's own background, in colours that are legible on both light and dark ones. */
static const struct {
	short rich[2], basic[2]; /* foreground and background, with 256 colours and with 8 */
	attr_t colourless;
} palette[STYLE_COLOUR_COUNT] = {
	[STYLE_PLAIN] = { { -1, -1 }, { -1, -1 }, A_NORMAL },
	[STYLE_FAINT] = { { 244, -1 }, { -1, -1 }, A_NORMAL },
	[STYLE_ACCENT] = { { 31, -1 }, { COLOR_CYAN, -1 }, A_BOLD },
	[STYLE_ALERT] = { { 231, 160 }, { COLOR_WHITE, COLOR_RED }, A_REVERSE | A_BOLD },
	[STYLE_HEADING] = { { 16, 152 }, { COLOR_BLACK, COLOR_CYAN }, A_UNDERLINE },
	[STYLE_CATEGORY + CATEGORY_RUNNING] = { { 34, -1 }, { COLOR_GREEN, -1 }, A_NORMAL },
	[STYLE_CATEGORY + CATEGORY_CPU_WAIT] = { { 172, -1 }, { COLOR_YELLOW, -1 }, A_NORMAL },
	[STYLE_CATEGORY + CATEGORY_IO] = { { 33, -1 }, { COLOR_CYAN, -1 }, A_NORMAL },
	[STYLE_CATEGORY + CATEGORY_LOCK] = { { 167, -1 }, { COLOR_RED, -1 }, A_NORMAL },
	[STYLE_CATEGORY + CATEGORY_SLEEP] = { { 103, -1 }, { COLOR_MAGENTA, -1 }, A_NORMAL },
	[STYLE_BLOCK + CATEGORY_RUNNING] = { { 16, 114 }, { COLOR_BLACK, COLOR_GREEN }, A_NORMAL },
	[STYLE_BLOCK + CATEGORY_CPU_WAIT] = { { 16, 221 }, { COLOR_BLACK, COLOR_YELLOW }, A_NORMAL },
	[STYLE_BLOCK + CATEGORY_IO] = { { 16, 111 }, { COLOR_BLACK, COLOR_CYAN }, A_NORMAL },
	[STYLE_BLOCK + CATEGORY_LOCK] = { { 16, 210 }, { COLOR_BLACK, COLOR_RED }, A_NORMAL },
	[STYLE_BLOCK + CATEGORY_SLEEP] = { { 16, 146 }, { COLOR_BLACK, COLOR_MAGENTA }, A_NORMAL },
};

static const struct {
	int code, key;
} curses_keys[] = {
	{ KEY_UP, INPUT_UP },
	{ KEY_DOWN, INPUT_DOWN },
	{ KEY_LEFT, INPUT_LEFT },
	{ KEY_RIGHT, INPUT_RIGHT },
	{ KEY_PPAGE, INPUT_PAGE_UP },
	{ KEY_NPAGE, INPUT_PAGE_DOWN },
	{ KEY_HOME, INPUT_HOME },
	{ KEY_END, INPUT_END },
	{ KEY_BTAB, INPUT_BACK_TAB },
	{ KEY_F(1), INPUT_F1 },
	{ KEY_ENTER, INPUT_ENTER },
	{ '\n', INPUT_ENTER },
	{ KEY_BACKSPACE, INPUT_BACKSPACE },
	{ '\b', INPUT_BACKSPACE },
};

/* Key sequences that terminals commonly send even when their terminfo entry does not list them. */
static const struct {
	const char *sequence;
	int code;
} common_sequences[] = {
	{ "\033[A", KEY_UP },	{ "\033[B", KEY_DOWN },	  { "\033[C", KEY_RIGHT },  { "\033[D", KEY_LEFT },
	{ "\033[H", KEY_HOME }, { "\033OH", KEY_HOME },	  { "\033[1~", KEY_HOME },  { "\033[7~", KEY_HOME },
	{ "\033[F", KEY_END },	{ "\033OF", KEY_END },	  { "\033[4~", KEY_END },   { "\033[8~", KEY_END },
	{ "\033[Z", KEY_BTAB }, { "\033[5~", KEY_PPAGE }, { "\033[6~", KEY_NPAGE },
};

/* The value of a variable that is set and not empty, or NULL. */
static const char *nonempty_env(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static int open_device(void)
{
	int fd = open("/dev/tty", O_RDWR | O_CLOEXEC);

	/* After setsid or su there is no controlling terminal, but stdout may still be a terminal. */
	if (fd < 0 && isatty(STDOUT_FILENO) && (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR)
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return fd;
}

static bool in_background(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return foreground > 0 && foreground != getpgrp();
}

bool terminal_available(void)
{
	AUTO_CLOSE int fd = open_device();

	return fd >= 0 && !in_background(fd) && nonempty_env("TERM") &&
	       strcmp(nonempty_env("TERM"), "dumb") != 0;
}

/* Returns whether the locale is UTF-8.  One that is not installed, as is common over ssh, becomes C.UTF-8. */
static bool choose_locale(void)
{
	const char *name = nonempty_env("LC_ALL") ?: nonempty_env("LC_CTYPE") ?: nonempty_env("LANG") ?: "";

	if (!setlocale(LC_CTYPE, "") && (strcasestr(name, "utf-8") || strcasestr(name, "utf8")))
		setlocale(LC_CTYPE, "C.UTF-8");
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

struct terminal *terminal_open(struct error *error)
{
	int fd = open_device();
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r+");
	sigset_t resize;

	if (!file) {
		error_errno(error, "cannot open the terminal");
		auto_close(&fd);
		return NULL;
	}

	struct terminal *terminal = xcalloc(1, sizeof(*terminal));

	terminal->file = file;
	terminal->unicode = choose_locale();
	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	pthread_sigmask(SIG_BLOCK, &resize, NULL);
	terminal->resize_fd = signalfd(-1, &resize, SFD_NONBLOCK | SFD_CLOEXEC);
	return terminal;
}

void terminal_close(struct terminal *terminal)
{
	if (!terminal)
		return;
	terminal_set_mode(terminal, TERMINAL_AS_FOUND);
	if (terminal->screen)
		delscreen(terminal->screen);
	fclose(terminal->file);
	auto_close(&terminal->resize_fd);
	free(terminal);
}

int terminal_fd(const struct terminal *terminal)
{
	return fileno(terminal->file);
}

int terminal_resize_fd(const struct terminal *terminal)
{
	return terminal->resize_fd;
}

/* If terminfo has no entry for $TERM, tries xterm, which nearly every terminal resembles. */
static SCREEN *create_screen(FILE *file)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGTSTP, SIGWINCH };
	const char *types[] = { getenv("TERM"), "xterm-256color", "xterm", "vt100" };
	struct sigaction actions[COUNT_OF(signals)];
	SCREEN *screen = NULL;

	/* newterm installs handlers for these signals, so save and restore wprof's own. */
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaction(signals[i], NULL, &actions[i]);
	for (size_t i = 0; i < COUNT_OF(types) && !screen; i++)
		screen = newterm(types[i], file, file);
#ifdef WPROF_TERMINFO
	/* scripts/static builds in this description, which suits xterm as well. */
	if (!screen && setenv("TERMINFO", WPROF_TERMINFO, 1) == 0)
		screen = newterm("screen-256color", file, file);
#endif
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaction(signals[i], &actions[i], NULL);
	return screen;
}

static bool start_colours(void)
{
	if (nonempty_env("NO_COLOR") || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
		return false;
	for (int style = 1; style < STYLE_COLOUR_COUNT; style++) {
		/* With more than 256 colours, the numbers are RGB values: use the basic 8 then. */
		const short *pair = COLORS == 256 ? palette[style].rich : palette[style].basic;

		init_pair((short)style, pair[0], pair[1]);
	}
	return true;
}

static bool start_curses(struct terminal *terminal)
{
	terminal->screen = create_screen(terminal->file);
	if (!terminal->screen)
		return false;
	terminal->colour = start_colours();
	raw();
	noecho();
	nonl();
	typeahead(-1);
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	for (size_t i = 0; i < COUNT_OF(common_sequences); i++)
		if (!key_defined(common_sequences[i].sequence))
			define_key(common_sequences[i].sequence, common_sequences[i].code);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	curs_set(0);
	return true;
}

static void arm_restore(const struct terminal *terminal)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	char sequence[256] = "";

	if (has_mouse())
		strcpy(sequence, "\033[?1006;1000l");
	for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
		const char *text = tigetstr(capabilities[i]) ?: "";
		size_t length = strlen(sequence);

		/* In terminfo, "$" starts a padding delay, which must not be sent as text. */
		snprintf(sequence + length, sizeof(sequence) - length, "%.*s", (int)strcspn(text, "$"), text);
	}
	signal_restore_arm(terminal_fd(terminal), &terminal->found, sequence);
}

static void resize_screen(const struct terminal *terminal)
{
	if (terminal->size.ws_row && terminal->size.ws_col)
		resize_term(MIN(terminal->size.ws_row, MAX_SCREEN_SIDE),
			    MIN(terminal->size.ws_col, MAX_SCREEN_SIDE));
	clearok(curscr, TRUE);
}

static bool enter_screen(struct terminal *terminal)
{
	if (!terminal->screen && !start_curses(terminal))
		return false;
	arm_restore(terminal);
	doupdate();
	ioctl(terminal_fd(terminal), TIOCGWINSZ, &terminal->size);
	resize_screen(terminal);
	return true;
}

static void enter_relay(const struct terminal *terminal)
{
	struct termios modes = terminal->found;

	cfmakeraw(&modes);
	modes.c_oflag = terminal->found.c_oflag;
	modes.c_cflag = terminal->found.c_cflag;
	signal_restore_arm(terminal_fd(terminal), &terminal->found, "");
	tcsetattr(terminal_fd(terminal), TCSADRAIN, &modes);
}

static void leave_mode(struct terminal *terminal)
{
	if (terminal->mode == TERMINAL_AS_FOUND)
		return;
	if (terminal->mode == TERMINAL_SCREEN)
		endwin();
	tcsetattr(terminal_fd(terminal), TCSADRAIN, &terminal->found);
	signal_restore_disarm();
	terminal->mode = TERMINAL_AS_FOUND;
}

bool terminal_set_mode(struct terminal *terminal, enum terminal_mode mode)
{
	int fd = terminal_fd(terminal);

	/* After SIGSTOP and `bg`, the shell has set its own terminal modes, so restore nothing. */
	if (terminal->mode != TERMINAL_AS_FOUND && in_background(fd)) {
		signal_restore_disarm();
		terminal->mode = TERMINAL_AS_FOUND;
	}
	if (mode == terminal->mode)
		return true;
	leave_mode(terminal);
	if (mode == TERMINAL_AS_FOUND)
		return true;
	if (in_background(fd) || tcgetattr(fd, &terminal->found) != 0)
		return false;
	if (mode == TERMINAL_RELAY)
		enter_relay(terminal);
	else if (!enter_screen(terminal))
		return false;
	terminal->mode = mode;
	return true;
}

bool terminal_resized(struct terminal *terminal)
{
	struct signalfd_siginfo signal_info;
	struct winsize size;
	UNUSED ssize_t drained = read(terminal->resize_fd, &signal_info, sizeof(signal_info));

	if (ioctl(terminal_fd(terminal), TIOCGWINSZ, &size) != 0 ||
	    (size.ws_row == terminal->size.ws_row && size.ws_col == terminal->size.ws_col))
		return false;
	terminal->size = size;
	if (terminal->mode == TERMINAL_SCREEN)
		resize_screen(terminal);
	return true;
}

void terminal_prepare(const struct terminal *terminal, struct canvas *canvas)
{
	canvas->unicode = terminal->unicode;
	canvas->colour = terminal->colour;
	canvas_reset(canvas, COLS, LINES);
}

static void show_cell(const struct terminal *terminal, const struct cell *cell)
{
	short colour = (short)(cell->style & STYLE_COLOUR_MASK);
	attr_t attributes = terminal->colour ? A_NORMAL : palette[colour].colourless;
	wchar_t text[2] = { (wchar_t)cell->character };
	int width = (int)text_character_width(cell->character);
	cchar_t wide;

	/* If libc disagrees about a character's width, as for one newer than its tables, show "?" instead. */
	if (wcwidth(text[0]) != width)
		text[0] = L'?';
	if (cell->style & STYLE_BOLD)
		attributes |= A_BOLD;
	if (cell->style & STYLE_REVERSE)
		attributes |= A_REVERSE;
	setcchar(&wide, text, attributes, terminal->colour ? colour : 0, NULL);
	for (int done = 0; done < width; done += wcwidth(text[0]))
		add_wch(&wide);
}

void terminal_show(struct terminal *terminal, const struct canvas *canvas)
{
	for (int y = 0; y < canvas->height; y++) {
		move(y, 0);
		for (int x = 0; x < canvas->width; x++)
			if (canvas_cell(canvas, x, y)->character)
				show_cell(terminal, canvas_cell(canvas, x, y));
	}
	move(canvas->height - 1, 0);
	refresh();
}

static bool read_mouse(struct input *input)
{
	MEVENT event;

	if (getmouse(&event) != OK)
		return false;
	*input = (struct input){ .x = event.x, .y = event.y };
	if (event.bstate & BUTTON1_PRESSED)
		input->key = INPUT_CLICK;
	else if (event.bstate & BUTTON4_PRESSED)
		input->key = INPUT_WHEEL_UP;
	else if (event.bstate & BUTTON5_PRESSED)
		input->key = INPUT_WHEEL_DOWN;
	return input->key != 0;
}

/* After an escape byte, discards the rest of a sequence unknown to curses, so that it is not read as keys. */
static bool skip_sequence(void)
{
	int code = getch();

	if (code != '[' && code != 'O') {
		if (code != ERR)
			ungetch(code);
		return false;
	}
	do
		code = getch();
	while (code != ERR && code < '@');
	return true;
}

/* Converts a curses key code.  False if the views have no use for it, or it has been handled here. */
static bool translate(int code, struct input *input)
{
	*input = (struct input){ .key = code };
	for (size_t i = 0; i < COUNT_OF(curses_keys); i++) {
		if (curses_keys[i].code == code) {
			input->key = curses_keys[i].key;
			return true;
		}
	}
	switch (code) {
	case KEY_MOUSE:
		return read_mouse(input);
	case INPUT_ESCAPE:
		return !skip_sequence();
	case INPUT_CONTROL('L'):
		clearok(curscr, TRUE);
		refresh();
		return false;
	case INPUT_CONTROL('Z'):
		kill(0, SIGTSTP);
		return false;
	default:
		return code < INPUT_UP;
	}
}

bool terminal_read(UNUSED struct terminal *terminal, struct input *input)
{
	for (int code; (code = getch()) != ERR;)
		if (translate(code, input))
			return true;
	return false;
}
