// Spends its time in the C library and in the standard headers, on behalf of two functions.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

// Its full name starts with std::, which is only its return type.
template <typename Number> __attribute__((noinline)) std::vector<std::string> spell(Number count)
{
    std::vector<std::string> words;
    for (Number i = 0; i < count; i++)
        words.push_back(std::to_string(1.0 / (i + 1)));
    return words;
}

__attribute__((noinline)) void arrange(std::vector<std::string> &words)
{
    std::sort(words.begin(), words.end());
}

int main()
{
    std::vector<std::string> words = spell(600000);
    arrange(words);
    std::puts(words[0].c_str());
}
