// SPDX-License-Identifier: GPL-3.0-or-later
// An HTTP server that prints its port.  Each path but / has one fault.  BACKEND is the port of its backend.
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;

public class Shop {
	static void chargeCard() throws Exception {
		int port = Integer.parseInt(System.getenv("BACKEND"));
		try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
			socket.getOutputStream().write('?');
			socket.getInputStream().read();
		}
	}

	static synchronized void reserveStock() throws Exception {
		Thread.sleep(100);
	}

	static void handle(HttpExchange exchange) {
		try {
			switch (exchange.getRequestURI().getPath()) {
			case "/charge" -> chargeCard();
			case "/reserve" -> reserveStock();
			case "/quote" -> new CompletableFuture<String>().get();
			}
			exchange.sendResponseHeaders(200, -1);
			exchange.close();
		} catch (Exception e) {
			throw new IllegalStateException(e);
		}
	}

	public static void main(String[] arguments) throws Exception {
		HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
		server.createContext("/", Shop::handle);
		server.setExecutor(Executors.newFixedThreadPool(8));
		server.start();
		System.out.println(server.getAddress().getPort());
	}
}
