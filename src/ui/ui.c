/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/ui.h"

#include "ui/header.h"
#include "ui/save_dialog.h"
#include "ui/transcript.h"
#include "ui/view.h"

enum { OUTPUT_TAB = 5, TABS };

/* A view and its state. */
struct pane {
	const struct view *view; /* NULL if closed */
	void *state;
	bool built; /* from the scene as it is now */
};

struct ui {
	struct scene scene;
	bool selected; /* the scene is as its settings and figures say */
	struct ui_host host;
	struct pane tabs[TABS], page, help;
	size_t tab, tab_before_output;

	bool paused, filtering, unseen_output;
	char *end_reason;
	struct save_dialog save_dialog;
	struct error notice; /* stands for the footer until the next key */
	bool notice_is_bad;

	struct pen tab_places[TABS];
	struct footer footer;
};

static void close_pane(struct pane *pane)
{
	if (pane->view && pane->view->deinit)
		pane->view->deinit(pane->state);
	free(pane->state);
	*pane = (struct pane){ 0 };
}

static void open_pane(struct pane *pane, const struct view *view)
{
	close_pane(pane);
	*pane = (struct pane){ view, xcalloc(1, view->state_size), false };
}

struct ui *ui_create(struct profile *profile, struct ui_host host)
{
	static const struct view *const views[] = { &view_functions, &view_threads, &view_tree, &view_waits,
						    &view_flame };
	struct ui *ui = xcalloc(1, sizeof(*ui));

	ui->host = host;
	for (size_t i = 0; i < COUNT_OF(views); i++)
		open_pane(&ui->tabs[i], views[i]);
	PROFILE_READING(profile);
	scene_init(&ui->scene, profile);
	return ui;
}

void ui_destroy(struct ui *ui)
{
	if (!ui)
		return;
	close_pane(&ui->help);
	close_pane(&ui->page);
	for (size_t i = 0; i < TABS; i++)
		close_pane(&ui->tabs[i]);
	transcript_destroy(ui->scene.transcript);
	scene_deinit(&ui->scene);
	free(ui->end_reason);
	free(ui);
}

void ui_focus(struct ui *ui, const struct query_options *options)
{
	PROFILE_READING(ui->scene.profile);
	scene_focus(&ui->scene, options);
	history_read(ui->scene.history, &ui->scene.figures);
}

void ui_add_command(struct ui *ui)
{
	ui->scene.transcript = transcript_create();
	open_pane(&ui->tabs[OUTPUT_TAB], &view_output);
}

bool ui_shows_output(const struct ui *ui)
{
	return ui->tab == OUTPUT_TAB && !ui->help.view;
}

bool ui_add_output(struct ui *ui, const char *bytes, size_t size)
{
	bool was_unseen = ui->unseen_output;

	transcript_add(ui->scene.transcript, bytes, size);
	ui->unseen_output = !ui_shows_output(ui);
	return !was_unseen;
}

void ui_mark_ended(struct ui *ui, const char *reason)
{
	free(ui->end_reason);
	ui->end_reason = xstrdup(reason);
	ui->scene.ended = true;
}

static void read_figures(struct ui *ui)
{
	history_read(ui->scene.history, &ui->scene.figures);
	ui->selected = false;
}

void ui_refresh(struct ui *ui)
{
	PROFILE_READING(ui->scene.profile);
	if (!ui->paused)
		read_figures(ui);
}

/* The pane on the screen.  Work is put off until here, so a burst of keys pays for it once. */
static struct pane *ready_pane(struct ui *ui)
{
	struct pane *pane = ui->help.view ? &ui->help : ui->page.view ? &ui->page : &ui->tabs[ui->tab];

	if (!ui->selected) {
		scene_select(&ui->scene);
		for (size_t i = 0; i < TABS; i++)
			ui->tabs[i].built = false;
		ui->page.built = false;
	}
	if (!pane->built && pane->view->build)
		pane->view->build(pane->state, &ui->scene);
	ui->selected = pane->built = true;
	return pane;
}

static void notify(struct ui *ui, const char *text)
{
	error_set(&ui->notice, "%s", text);
	ui->notice_is_bad = false;
}

static void show_tab(struct ui *ui, size_t tab)
{
	if (!ui->tabs[tab].view) {
		notify(ui, "Only a command that wprof launched has an output pane.");
		return;
	}
	close_pane(&ui->help);
	close_pane(&ui->page);
	if (ui->tab != OUTPUT_TAB)
		ui->tab_before_output = ui->tab;
	ui->tab = tab;
	ui->unseen_output &= tab != OUTPUT_TAB;
}

static void go_back(struct ui *ui)
{
	struct settings *settings = &ui->scene.settings;

	if (ui->help.view || ui->page.view) {
		close_pane(ui->help.view ? &ui->help : &ui->page);
	} else if (ui->tab == OUTPUT_TAB) {
		show_tab(ui, ui->tab_before_output);
	} else {
		settings->narrowed &= settings->filter.text[0] != '\0';
		settings->filter.text[0] = '\0';
		ui->selected = false;
	}
}

static void change_setting(struct ui *ui, enum action action)
{
	struct settings *settings = &ui->scene.settings;
	bool *const switches[ACTION_COUNT] = {
		[ACTION_WINDOW] = &settings->recent,	 [ACTION_PARKED] = &settings->parked,
		[ACTION_PLUMBING] = &settings->plumbing, [ACTION_LINES] = &settings->lines,
		[ACTION_INVERT] = &settings->inverted,
	};

	if (action == ACTION_STATES)
		settings->states = (settings->states + 1) % STATES_COUNT;
	else if (action == ACTION_WINDOW && ui->scene.figures.summary.timeless)
		notify(ui, "This profile has no times.");
	else if (switches[action])
		*switches[action] = !*switches[action];
	else
		return;
	ui->selected = false;
}

static void reset(struct ui *ui)
{
	if (ui->scene.ended) {
		notify(ui, "Sampling is over, so a reset would leave nothing.");
		return;
	}
	history_reset(ui->scene.history);
	ui->paused = false;
	read_figures(ui);
}

static void toggle_pause(struct ui *ui)
{
	if (ui->paused)
		read_figures(ui);
	else if (ui->scene.ended)
		notify(ui, "Sampling is over, so there is nothing to pause.");
	ui->paused = !ui->paused && !ui->scene.ended;
}

static void act(struct ui *ui, enum action action, int key, const struct view *view)
{
	size_t tabs = ui->tabs[OUTPUT_TAB].view ? TABS : OUTPUT_TAB;

	switch (action) {
	case ACTION_VIEW:
		show_tab(ui, (size_t)(key - '1'));
		break;
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
		show_tab(ui, (ui->tab + (action == ACTION_NEXT_VIEW ? 1 : tabs - 1)) % tabs);
		break;
	case ACTION_OPEN:
		if (view->page)
			open_pane(&ui->page, view->page);
		ui->selected &= !ui->scene.settings.narrowed;
		break;
	case ACTION_BACK:
		go_back(ui);
		break;
	case ACTION_FILTER:
		close_pane(&ui->help);
		close_pane(&ui->page);
		ui->filtering = true;
		break;
	case ACTION_PAUSE:
		toggle_pause(ui);
		break;
	case ACTION_RESET:
		reset(ui);
		break;
	case ACTION_SAVE:
		save_dialog_open(&ui->save_dialog);
		break;
	case ACTION_HELP:
		if (ui->help.view)
			close_pane(&ui->help);
		else
			open_pane(&ui->help, &view_help);
		break;
	default:
		change_setting(ui, action);
	}
}

static bool types_to_command(const struct ui *ui)
{
	return ui_shows_output(ui) && !ui->scene.ended;
}

static void press_in_save_dialog(struct ui *ui, int key)
{
	AUTO_FREE char *path = save_dialog_press(&ui->save_dialog, key);

	ui->notice_is_bad = path && !ui->host.save(ui->host.context, path, &ui->notice);
	if (path && !ui->notice_is_bad)
		error_set(&ui->notice, "Saved %s", path);
}

/* Gives a key to the open prompt or to the launched command.  False if neither takes it. */
static bool take_text(struct ui *ui, int key)
{
	if (ui->save_dialog.active) {
		press_in_save_dialog(ui, key);
		return true;
	}
	if (ui->filtering) {
		enum prompt_result result = prompt_press(&ui->scene.settings.filter, key);

		ui->filtering = result == PROMPT_IGNORED || result == PROMPT_EDITED;
		ui->selected &= result == PROMPT_IGNORED || result == PROMPT_ACCEPTED;
		return result != PROMPT_IGNORED;
	}
	if (!types_to_command(ui) || key >= INPUT_UP || key == INPUT_ESCAPE || key == INPUT_TAB)
		return false;
	ui->host.type(ui->host.context, (char)key);
	view_output.press(ui->tabs[OUTPUT_TAB].state, &ui->scene, (struct input){ .key = INPUT_END });
	return true;
}

static enum action press_in_pane(struct ui *ui, struct input input)
{
	PROFILE_READING(ui->scene.profile);

	struct pane *pane = ready_pane(ui);
	enum action action = pane->view->press(pane->state, &ui->scene, input);

	act(ui, action, input.key, pane->view);
	return action;
}

bool ui_press(struct ui *ui, struct input input)
{
	ui->notice.message[0] = '\0';
	if (take_text(ui, input.key))
		return true;
	input = keys_resolve_click(&ui->footer, input);
	for (size_t i = 0; i < TABS && input.key == INPUT_CLICK; i++)
		if (pen_covers(&ui->tab_places[i], input.x, input.y))
			input.key = '1' + (int)i;
	if (input.key == INPUT_CONTROL('C') && ui->scene.transcript && !ui->scene.ended)
		ui->host.type(ui->host.context, (char)input.key);
	return press_in_pane(ui, input) != ACTION_QUIT;
}

/* A narrow screen names only the current tab. */
static void draw_tabs(struct ui *ui, struct pen pen)
{
	bool narrow = pen_room(&pen) < 66;

	for (size_t i = 0; i < TABS && ui->tabs[i].view; i++) {
		bool current = i == ui->tab, news = i == OUTPUT_TAB && ui->unseen_output;
		uint32_t style = current ? STYLE_REVERSE | STYLE_BOLD : news ? STYLE_ALERT : STYLE_PLAIN;

		ui->tab_places[i] = pen;
		pen_printf(&pen, style ?: STYLE_ACCENT | STYLE_BOLD, " %zu ", i + 1);
		if (current || !narrow)
			pen_printf(&pen, style, "%s ", ui->tabs[i].view->name);
		pen_put(&pen, style, news ? "(new) " : "");
		ui->tab_places[i].end = pen.x;
	}
}

/* The next line if the screen has at least `lines`, else a pen that writes nothing. */
static struct pen take_line_of(struct area *area, int lines)
{
	struct area line = area_take_top(area, area->canvas->height >= lines);

	return area_take_line(&line);
}

static void draw_header(struct ui *ui, struct area *area)
{
	struct scene *scene = &ui->scene;

	header_draw_run(scene, take_line_of(area, 3), ui->paused ? "paused" : ui->end_reason ?: "");
	header_draw_threads(scene, take_line_of(area, 14));
	header_draw_bar(scene, take_line_of(area, 16));
	if (scene->figures.deadlocks.count)
		header_draw_deadlock(scene, take_line_of(area, 5));
	draw_tabs(ui, take_line_of(area, 7));
	if (!ui->help.view && ui->tab != OUTPUT_TAB)
		header_draw_scope(scene, take_line_of(area, 10));
}

static void draw_footer(struct ui *ui, struct pen pen, const struct view *view)
{
	static const struct hint usual[] = { { ACTION_HELP, NULL }, { ACTION_QUIT, NULL }, { 0 } };
	static const struct hint typing[] = { { ACTION_BACK, "Leave this pane" }, { 0 } };

	ui->footer = (struct footer){ 0 };
	if (ui->save_dialog.active)
		save_dialog_draw(&ui->save_dialog, pen);
	else if (ui->filtering)
		prompt_draw(&ui->scene.settings.filter, pen, "Filter", "Enter keeps it, Esc drops it");
	else if (ui->notice.message[0])
		pen_fit(&pen, ui->notice_is_bad ? STYLE_ALERT : STYLE_BOLD, ui->notice.message, TEXT_CUT_END);
	else
		keys_draw_footer(&ui->footer, pen, view->hints, types_to_command(ui) ? typing : usual);
}

void ui_draw(struct ui *ui, struct canvas *canvas)
{
	struct area area = { canvas, 0, canvas->height }, bottom = area_take_bottom(&area, area.height > 1);

	PROFILE_READING(ui->scene.profile);

	struct pane *pane = ready_pane(ui);

	draw_header(ui, &area);
	pane->view->draw(pane->state, &ui->scene, area);
	draw_footer(ui, area_take_line(&bottom), pane->view);
}
