// SPDX-License-Identifier: GPL-3.0-or-later
// Waits in C, under a template and a method that is inlined.
extern "C" void c_wait();

namespace shop {
struct Till {
	__attribute__((always_inline)) int open(int drawer) const
	{
		c_wait();
		return drawer;
	}
};

template <typename Thing> __attribute__((noinline)) int use(const Thing &thing, int drawer)
{
	return thing.open(drawer) + 1;
}
} // namespace shop

int main(int count, char **)
{
	return shop::use(shop::Till(), count) + 1;
}
