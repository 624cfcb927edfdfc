/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/view.h"

struct area view_take_details(struct area *area, int lines)
{
	struct area details = area_take_bottom(area, area->height >= 8 + 2 * lines ? lines + 1 : 0);
	struct pen rule = area_take_line(&details);

	pen_repeat(&rule, STYLE_FAINT, "─", pen_room(&rule));
	return details;
}

void view_title_details(const struct scene *scene, struct area details, thread_id id)
{
	const struct thread *thread = profile_thread(scene->profile, id);
	struct area rule = { details.canvas, details.top - 1, details.height > 0 };
	struct pen pen = area_take_line(&rule);

	pen_take(&pen, 2);
	pen_take_right(&pen, 2);
	if (thread->cmdline)
		pen_printf(&pen, STYLE_FAINT, " pid %u: %s ", thread->pid,
			   profile_string(scene->profile, thread->cmdline));
}

void view_draw_heading(struct area *area, const char *text)
{
	struct area top = area_take_top(area, area->height > 1);
	struct pen pen = area_take_line(&top);

	pen_restyle(pen, STYLE_HEADING);
	pen_put(&pen, STYLE_HEADING, text);
}
