/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/ui.h"

#include "ui/header.h"
#include "ui/save_dialog.h"
#include "ui/transcript.h"
#include "ui/view.h"

enum { OUTPUT_TAB = 5, TAB_COUNT };

/* The columns, or the lines, that a screen needs for each optional part. */
enum { WIDTH_FOR_TAB_NAMES = 66, HEIGHT_FOR_TABS = 7, HEIGHT_FOR_SCOPE = 10 };

/* A view and its state. */
struct pane {
	const struct view *view; /* NULL if closed */
	void *state;
	bool built; /* `build` has run since the last model_update */
};

struct ui {
	struct model model;
	bool model_current; /* model_update has run since the data or the settings changed */
	struct ui_host host;
	void (*seek_wakers)(void *context); /* NULL if the run cannot */
	void *seek_context;
	struct pane tabs[TAB_COUNT], page, help;
	size_t tab, tab_before_output;

	bool paused, filtering, unseen_output;
	char *end_reason;
	struct save_dialog save_dialog;
	struct error notice; /* a message that replaces the footer until the next key */
	bool notice_is_bad;

	struct line tab_bounds[TAB_COUNT];
	struct header_layout header;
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
	model_init(&ui->model, profile);
	return ui;
}

void ui_destroy(struct ui *ui)
{
	if (!ui)
		return;
	close_pane(&ui->help);
	close_pane(&ui->page);
	for (size_t i = 0; i < TAB_COUNT; i++)
		close_pane(&ui->tabs[i]);
	transcript_destroy(ui->model.transcript);
	model_deinit(&ui->model);
	free(ui->end_reason);
	free(ui);
}

void ui_focus(struct ui *ui, const struct query_options *options)
{
	PROFILE_READING(ui->model.profile);
	model_set_query(&ui->model, options);
	history_read(ui->model.history, &ui->model.data);
}

void ui_offer_wakers(struct ui *ui, void (*seek)(void *context), void *context)
{
	ui->seek_wakers = seek;
	ui->seek_context = context;
}

void ui_add_command(struct ui *ui)
{
	ui->model.transcript = transcript_create();
	open_pane(&ui->tabs[OUTPUT_TAB], &view_output);
}

bool ui_shows_output(const struct ui *ui)
{
	return ui->tab == OUTPUT_TAB && !ui->help.view;
}

bool ui_add_output(struct ui *ui, const char *bytes, size_t size)
{
	bool was_unseen = ui->unseen_output;

	transcript_add(ui->model.transcript, bytes, size);
	ui->unseen_output = !ui_shows_output(ui);
	return !was_unseen;
}

void ui_mark_ended(struct ui *ui, const char *reason)
{
	free(ui->end_reason);
	ui->end_reason = xstrdup(reason);
	ui->model.ended = true;
}

static void read_history(struct ui *ui)
{
	history_read(ui->model.history, &ui->model.data);
	ui->model_current = false;
}

void ui_refresh(struct ui *ui)
{
	PROFILE_READING(ui->model.profile);
	if (!ui->paused)
		read_history(ui);
}

static void analyse(struct ui *ui)
{
	model_analyse(&ui->model);
	ui->model_current = false;
}

bool ui_needs_analysis(const struct ui *ui)
{
	return ui->model.conclusions.recent != ui->model.settings.recent;
}

void ui_analyse(struct ui *ui)
{
	PROFILE_READING(ui->model.profile);
	if (!ui->paused || ui_needs_analysis(ui))
		analyse(ui);
}

/* Returns the visible pane, up to date.  Updates wait until here, so that a burst of keys causes only one. */
static struct pane *ready_pane(struct ui *ui)
{
	struct pane *pane = ui->help.view ? &ui->help : ui->page.view ? &ui->page : &ui->tabs[ui->tab];

	if (!ui->model_current) {
		model_update(&ui->model);
		for (size_t i = 0; i < TAB_COUNT; i++)
			ui->tabs[i].built = false;
		ui->page.built = false;
	}
	if (!pane->built && pane->view->build)
		pane->view->build(pane->state, &ui->model);
	ui->model_current = pane->built = true;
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
		notify(ui, "Only a command that wprof launched has an Output tab.");
		return;
	}
	close_pane(&ui->help);
	close_pane(&ui->page);
	if (ui->tab != OUTPUT_TAB)
		ui->tab_before_output = ui->tab;
	ui->tab = tab;
	ui->unseen_output &= tab != OUTPUT_TAB;
}

static void step_back(struct ui *ui)
{
	struct model_settings *settings = &ui->model.settings;

	if (ui->help.view || ui->page.view) {
		close_pane(ui->help.view ? &ui->help : &ui->page);
	} else if (ui->tab == OUTPUT_TAB) {
		show_tab(ui, ui->tab_before_output);
	} else {
		/* The first Esc clears the filter, and the next one the choice of a thread. */
		settings->one_thread &= model_has_filter(&ui->model);
		settings->filter.text[0] = '\0';
		ui->model_current = false;
	}
}

static void change_setting(struct ui *ui, enum action action)
{
	struct model_settings *settings = &ui->model.settings;
	bool *const switches[ACTION_COUNT] = {
		[ACTION_WINDOW] = &settings->recent,	     [ACTION_IDLE] = &settings->show_idle,
		[ACTION_ALL_FRAMES] = &settings->all_frames, [ACTION_LINES] = &settings->lines,
		[ACTION_INVERT] = &settings->inverted,
	};

	if (action == ACTION_STATES)
		settings->states = (settings->states + 1) % STATE_FILTER_COUNT;
	else if (action == ACTION_WINDOW && ui->model.data.summary.timeless)
		notify(ui, "This profile has no timestamps.");
	else if (switches[action])
		*switches[action] = !*switches[action];
	else
		return;
	ui->model_current = false;
}

static void reset(struct ui *ui)
{
	if (ui->model.ended) {
		notify(ui, "Sampling is over, so a reset would leave nothing.");
		return;
	}
	history_reset(ui->model.history);
	ui->paused = false;
	read_history(ui);
	analyse(ui);
}

static void toggle_pause(struct ui *ui)
{
	if (ui->paused)
		read_history(ui);
	else if (ui->model.ended)
		notify(ui, "Sampling is over, so there is nothing to pause.");
	ui->paused = !ui->paused && !ui->model.ended;
}

static void seek_wakers(struct ui *ui)
{
	int64_t method = ui->model.data.summary.waker_method;

	if (ui->model.ended) {
		notify(ui, "Sampling is over, so no more wakers can be found.");
	} else if (!ui->seek_wakers) {
		notify(ui, "Wakers cannot be found for tasks, or with --capture stop-all.");
	} else if (method == WAKERS_FORBIDDEN) {
		notify(ui, "Wakers cannot be found without perf events: run wprof as root.");
	} else if (method == WAKERS_BY_WATCHPOINTS) {
		notify(ui, "Wakers are being found for futex waits.  Other waits need root.");
	} else {
		ui->seek_wakers(ui->seek_context);
		notify(ui, "Looking for the thread that ends each wait: see the Waits tab.");
	}
}

static bool shows_findings_page(const struct ui *ui)
{
	return !ui->help.view && ui->page.view == &view_stacks && ui->model.drilldown.kind == DRILL_FINDINGS;
}

static void toggle_findings(struct ui *ui)
{
	if (shows_findings_page(ui)) {
		close_pane(&ui->page);
		return;
	}
	if (ui->tab == OUTPUT_TAB)
		show_tab(ui, ui->tab_before_output);
	close_pane(&ui->help);
	open_pane(&ui->page, &view_stacks);
	ui->model.drilldown = (struct drilldown){ DRILL_FINDINGS };
}

static void act(struct ui *ui, enum action action, int key, const struct view *view)
{
	size_t tabs = ui->tabs[OUTPUT_TAB].view ? TAB_COUNT : OUTPUT_TAB;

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
		ui->model_current &= !ui->model.settings.one_thread;
		break;
	case ACTION_BACK:
		step_back(ui);
		break;
	case ACTION_FINDINGS:
		toggle_findings(ui);
		break;
	case ACTION_FILTER:
		close_pane(&ui->help);
		close_pane(&ui->page);
		ui->filtering = true;
		break;
	case ACTION_WAKERS:
		seek_wakers(ui);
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
	return ui_shows_output(ui) && !ui->model.ended;
}

static void press_in_save_dialog(struct ui *ui, int key)
{
	AUTO_FREE char *path = save_dialog_press(&ui->save_dialog, key);

	ui->notice_is_bad = path && !ui->host.save(ui->host.save_context, path, &ui->notice);
	if (path && !ui->notice_is_bad)
		error_set(&ui->notice, "Saved %s", path);
}

/* Gives a key to the open prompt or to the launched command.  False if neither takes it. */
static bool forward_key(struct ui *ui, int key)
{
	if (ui->save_dialog.active) {
		press_in_save_dialog(ui, key);
		return true;
	}
	if (ui->filtering) {
		enum prompt_result result = prompt_press(&ui->model.settings.filter, key);

		ui->filtering = result == PROMPT_IGNORED || result == PROMPT_EDITED;
		ui->model_current &= result == PROMPT_IGNORED || result == PROMPT_ACCEPTED;
		return result != PROMPT_IGNORED;
	}
	if (!types_to_command(ui) || key >= INPUT_UP || key == INPUT_ESCAPE || key == INPUT_TAB)
		return false;
	ui->host.type(ui->host.type_context, (char)key);
	view_output.press(ui->tabs[OUTPUT_TAB].state, &ui->model, (struct input){ .key = INPUT_END });
	return true;
}

static enum action press_in_pane(struct ui *ui, struct input input)
{
	PROFILE_READING(ui->model.profile);

	struct pane *pane = ready_pane(ui);
	enum action action = pane->view->press(pane->state, &ui->model, input);

	act(ui, action, input.key, pane->view);
	return action;
}

bool ui_press(struct ui *ui, struct input input)
{
	const struct area *findings = &ui->header.findings;

	ui->notice.message[0] = '\0';
	if (forward_key(ui, input.key))
		return true;
	input = keys_resolve_click(&ui->footer, input);
	for (size_t i = 0; i < TAB_COUNT && input.key == INPUT_CLICK; i++)
		if (line_covers(&ui->tab_bounds[i], input.x, input.y))
			input.key = '1' + (int)i;
	if (input.key == INPUT_CLICK && input.y >= findings->top &&
	    input.y < findings->top + findings->height)
		input.key = keys_bindings[ACTION_FINDINGS].keys[0];
	if (input.key == INPUT_CONTROL('C') && ui->model.transcript && !ui->model.ended)
		ui->host.type(ui->host.type_context, (char)input.key);
	return press_in_pane(ui, input) != ACTION_QUIT;
}

/* A narrow screen names only the current tab. */
static void draw_tabs(struct ui *ui, struct line line)
{
	bool narrow = line_room(&line) < WIDTH_FOR_TAB_NAMES;

	for (size_t i = 0; i < TAB_COUNT && ui->tabs[i].view; i++) {
		bool current = i == ui->tab, unseen = i == OUTPUT_TAB && ui->unseen_output;
		uint32_t style = current ? STYLE_REVERSE | STYLE_BOLD : unseen ? STYLE_ALERT : STYLE_PLAIN;

		ui->tab_bounds[i] = line;
		line_printf(&line, style ?: STYLE_EMPHASIS, " %zu ", i + 1);
		if (current || !narrow)
			line_printf(&line, style, "%s ", ui->tabs[i].view->name);
		line_put(&line, style, unseen ? "(new) " : "");
		ui->tab_bounds[i].end = line.x;
	}
}

static void draw_footer(struct ui *ui, struct line line, const struct view *view)
{
	static const struct key_hints usual = { .actions = { ACTION_HELP, ACTION_QUIT } };
	static const struct key_hints typing = { .actions = { ACTION_BACK }, .back_label = "Leave this tab" };

	ui->footer = (struct footer){ 0 };
	if (ui->save_dialog.active)
		save_dialog_draw(&ui->save_dialog, line);
	else if (ui->filtering)
		prompt_draw(&ui->model.settings.filter, line, "Filter", "Enter keeps it, Esc clears it");
	else if (ui->notice.message[0])
		line_fit(&line, ui->notice_is_bad ? STYLE_ALERT : STYLE_BOLD, ui->notice.message,
			 TEXT_CUT_END);
	else
		keys_draw_footer(&ui->footer, line, view->hints, types_to_command(ui) ? &typing : &usual);
}

void ui_draw(struct ui *ui, struct canvas *canvas)
{
	struct area area = { canvas, 0, canvas->height }, bottom = area_take_bottom(&area, area.height > 1);

	PROFILE_READING(ui->model.profile);

	struct pane pane = *ready_pane(ui);

	ui->header.without_findings = ui->help.view || ui->page.view;
	header_draw(&ui->header, &ui->model, &area, ui->paused ? "paused" : ui->end_reason ?: "");
	draw_tabs(ui, area_take_line_if(&area, canvas->height >= HEIGHT_FOR_TABS));
	if (!ui->help.view && ui->tab != OUTPUT_TAB)
		header_draw_scope(&ui->model, area_take_line_if(&area, canvas->height >= HEIGHT_FOR_SCOPE));
	pane.view->draw(pane.state, &ui->model, area);
	draw_footer(ui, area_take_line(&bottom), pane.view);
}
