/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/view.h"

#include "ui/describe.h"

struct area view_take_details(struct area *area, int lines)
{
	struct area details = area_take_bottom(area, area->height >= 8 + 2 * lines ? lines + 1 : 0);
	struct line rule = area_take_line(&details);

	line_repeat(&rule, STYLE_FAINT, "─", line_room(&rule));
	return details;
}

struct area view_take_chain_details(struct area *area)
{
	return view_take_details(area, area->height > 30 ? 5 : 3);
}

void view_draw_chain_details(struct model *model, struct area details, thread_id id, activity_id activity)
{
	const struct thread *thread = profile_thread(model->profile, id);
	struct area rule = { details.canvas, details.top - 1, details.height > 0 };
	struct line line = area_take_line(&rule);

	line_take(&line, 2);
	line_take_right(&line, 2);
	if (thread->cmdline)
		line_printf(&line, STYLE_FAINT, " pid %u: %s ", thread->pid,
			    profile_string(model->profile, thread->cmdline));
	describe_blocker_chain(model, details, id, activity);
}
