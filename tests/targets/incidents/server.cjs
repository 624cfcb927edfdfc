// SPDX-License-Identifier: GPL-3.0-or-later
// An HTTP server that prints its port.  Each path but / has one fault.  BACKEND is the port of its backend.
const { pbkdf2Sync } = require('node:crypto');
const http = require('node:http');

function hashPassword() {
	for (const end = Date.now() + 500; Date.now() < end; )
		pbkdf2Sync('secret', 'salt', 1000, 32, 'sha256');
}

let requests = 0;
const server = http.createServer((request, response) => {
	if (request.url === '/proxy') {
		const options = { host: '127.0.0.1', port: process.env.BACKEND };
		http.get(options, reply => reply.pipe(response));
	} else if (request.url === '/login') {
		if (++requests % 50 === 0) hashPassword();
		setTimeout(() => response.end(), 10);
	} else {
		response.end();
	}
});
server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));
