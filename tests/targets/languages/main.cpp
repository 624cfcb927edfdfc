// SPDX-License-Identifier: GPL-3.0-or-later
// Waits in C, under a template, and a lambda and a method that are inlined.
extern "C" void c_wait();

namespace shop {
struct Till {
	__attribute__((always_inline)) int open(int drawer) const
	{
		c_wait();
		return drawer;
	}
};

template <typename Thing> __attribute__((noinline)) static int use(const Thing &thing, int drawer)
{
	return [&]() __attribute__((always_inline)) { return thing.open(drawer) + 1; }();
}
} // namespace shop

int main(int count, char **)
{
	return shop::use(shop::Till(), count) + 1;
}
