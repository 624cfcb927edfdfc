/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What --push reads.  The input is checked as a URL, to which nothing is sent.  It is also the reply of the
 * harness's own server, on the loopback interface, to one period.
 */
#include <assert.h>
#include <netinet/in.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "output/pyroscope.h"

#define TOKEN "s3cret-token"

struct server {
	int listener;
	const uint8_t *reply;
	size_t size;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Closing with a reset leaves no socket in TIME_WAIT, so a long run does not use up the ports. */
static void *serve_once(void *argument)
{
	const struct server *server = argument;
	AUTO_CLOSE int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
	char request[4096];

	if (fd >= 0 && recv(fd, request, sizeof(request), 0) > 0)
		send(fd, server->reply, server->size, MSG_NOSIGNAL);
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 }, sizeof(struct linger));
	return NULL;
}

/* Returns the server's URL, which the caller frees. */
static char *start_listening(int fd)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);

	if (bind(fd, (struct sockaddr *)&address, size) || listen(fd, 1) ||
	    getsockname(fd, (struct sockaddr *)&address, &size))
		abort();
	return xasprintf("http://127.0.0.1:%d", ntohs(address.sin_port));
}

static bool never(UNUSED void *context)
{
	return false;
}

static void try_url(const char *url, const struct run_labels *labels)
{
	struct error error;
	struct pyroscope *client = pyroscope_create(url, labels, &error);

	assert(!client || !strpbrk(url, "@\r\n"));
	if (client)
		pyroscope_exposes_credentials(client);
	pyroscope_destroy(client);
}

static void try_reply(const uint8_t *data, size_t size, const struct run_labels *labels)
{
	AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	AUTO_FREE char *url = start_listening(listener);
	struct server server = { listener, data, size };
	char body[] = "period";
	struct error error;
	pthread_t thread;
	struct pyroscope *client = pyroscope_create(url, labels, &error);

	/* There is no client in a build without libcurl. */
	if (!client)
		return;
	if (pthread_create(&thread, NULL, serve_once, &server))
		abort();

	struct pyroscope_result result =
		pyroscope_send(client, &(struct push_period){ body, sizeof(body) }, never, NULL);

	assert(*result.error.message && !strstr(result.error.message, TOKEN));
	shutdown(listener, SHUT_RDWR);
	pthread_join(thread, NULL);
	pyroscope_destroy(client);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xasprintf("%.*s", (int)size, (const char *)data);
	struct run_labels labels = { 0 };

	clearenv();
	setenv("WPROF_PUSH_TOKEN", TOKEN, true);
	run_labels_parse(&labels, PYROSCOPE_SERVICE_LABEL "=shop\nhost=web 1");
	try_url(text, &labels);
	try_reply(data, size, &labels);
	return 0;
}
