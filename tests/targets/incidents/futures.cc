// SPDX-License-Identifier: GPL-3.0-or-later
// Three threads wait in price_basket for futures that are never fulfilled.  Five more wait for work.
#include <condition_variable>
#include <future>
#include <iostream>
#include <thread>

static std::mutex jobs_lock;
static std::condition_variable jobs;

[[gnu::noinline]] static void price_basket()
{
	std::promise<int> price;

	std::cout << price.get_future().get();
}

static void spare()
{
	std::unique_lock<std::mutex> lock(jobs_lock);

	jobs.wait(lock, [] { return false; });
}

int main()
{
	for (int i = 0; i < 8; i++)
		std::thread(i < 3 ? price_basket : spare).detach();
	std::cout << "ready" << std::endl;
	std::cin.get();
	std::_Exit(0);
}
