/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files of formats/web/, which the build joins and embeds: see embed.sh there. */
#pragma once

extern const char web_page_markup[], web_page_style[], web_page_script[];
extern const char web_picture_style[], web_picture_script[];
