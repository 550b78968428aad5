#include "base/short_name.h"

#include "base/text.h"
#include "support/unit.h"

static void check(char *(*shorten)(const char *), const char *name, const char *expected)
{
    AUTO_FREE char *actual = shorten(name);
    assert_string_equal(actual, expected);
}

TEST(names_lose_all_but_their_path)
{
    static const char *const cases[][2] = {
        {"std::vector<int, std::allocator<int> >::push_back(int const&)", "std::vector::push_back"},
        {"unsigned long const* ns::f<int>(int) const &&", "ns::f"},
        {"std::__cxx11::basic_string<char>::append(char const*)", "std::basic_string::append"},
        {"nlohmann::json_abi_v3_11_2::detail::parse()", "nlohmann::detail::parse"},
        {"mine::json_abi()", "mine::json_abi"},
        {"Name::text[abi:cxx11]() const", "Name::text"},
        {"int f[abi:v1]<int>(int)", "f"},
        {"(anonymous namespace)::f(int)", "(anonymous namespace)::f"},
        {"void (anonymous namespace)::f<int>(int)", "(anonymous namespace)::f"},
        {"run(void (*)(int, char), int (&) [3])", "run"},
        {"void (*pick<int>(int))(double)", "pick"},
        {"int (&row<int>()) [3]", "row"},
        {"void (Box::*member<int>())()", "member"},
        {"decltype (({parm#1}->size)()) size<List>(List*)", "size"},
        {"decltype(auto) get<0>(Pair&)", "get"},
        {"std::enable_if<((4)>(2)), void>::type f<4>()", "f"},
        {"std::enable_if<(1)<(2), void>::type f<1>()", "f"},
        {"A::f(int) const::{lambda(int)#2}::operator()(int) const", "A::f::{lambda#2}::operator()"},
        {"auto main::{lambda(auto:1)#1}::operator()<int>(int) const",
         "main::{lambda#1}::operator()"},
        {"f(int)::Local make<int>(int)", "make"},
        {"bool operator< <int>(Box<int>, Box<int>)", "operator<"},
        {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
        {"Box<int>::operator->() const", "Box::operator->"},
        {"Box<int>::operator>>=(int)", "Box::operator>>="},
        {"Box<int>::operator*()", "Box::operator*"},
        {"Box::operator[](int)", "Box::operator[]"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"Box::operator unsigned long() const", "Box::operator unsigned long"},
        {"Box::operator char const*() const", "Box::operator char const*"},
        {"Box::operator std::vector<int>() const", "Box::operator std::vector"},
        {"operator\"\" _km(long double)", "operator\"\" _km"},
        {"void call<&Box::operator< >(int)", "call"},
        {"cooperator<int>::operators(int)", "cooperator::operators"},
        {"Box<int>::~Box()", "Box::~Box"},
        {"non-virtual thunk to Box<int>::f(int)", "non-virtual thunk to Box::f"},
        {"ns::f(int)@plt", "ns::f@plt"},
        {"<alloc::vec::Vec<T,A> as core::ops::Drop>::drop",
         "<alloc::vec::Vec as core::ops::Drop>::drop"},
        {"core::ptr::drop_in_place::<fn(u8) -> u8>", "core::ptr::drop_in_place"},
        {"core::num::<impl Display for u32>::fmt", "core::num::<impl Display for u32>::fmt"},
        {"app::sum::<u8>::{closure#0}", "app::sum::{closure#0}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(short_name, cases[i][0], cases[i][1]);
}

TEST(other_names_stay_as_they_are)
{
    static const char *const names[] = {
        "",     "main", "[cut off]", "my app+0x1a2b", "(below main)",    "main.(*T).Run",
        "a<b(", ")>}]", "<module>",  "operator",      "run (app.py:12)", "[abi:x]"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        check(short_name, names[i], names[i]);
        check(enclosing_scope, names[i], "");
    }
}

TEST(either_list_can_be_kept)
{
    const char *name = "void ns::Box<int>::put[abi:v1]<char>(List<char>&, void (*)(int)) const";
    check(name_without_parameters, name, "ns::Box<int>::put<char>");
    check(name_without_templates, name, "ns::Box::put(List&, void (*)(int)) const");
    check(name_without_parameters, "void run<void (int)>(int)", "run<void (int)>");
    check(name_without_parameters, "bool operator< <int>(A, A)", "operator< <int>");
    check(name_without_templates, "f(int) const::{lambda(A<int>)#1}::operator()(A<int>) const",
          "f(int) const::{lambda(A)#1}::operator()(A) const");
}

TEST(scopes_are_classes_or_namespaces)
{
    check(enclosing_scope, "void ns::Box<a::B>::put<c::D>(e::F) const", "ns::Box");
    check(enclosing_scope, "std::string describe<int>(std::string)", "");
    check(enclosing_scope, "Box::operator std::string() const", "Box");
    check(enclosing_scope, "(anonymous namespace)::f()", "(anonymous namespace)");
    check(enclosing_scope, "virtual thunk to Box::~Box()", "Box");
    check(enclosing_scope, "<a::B<T> as c::D>::f", "<a::B as c::D>");
}

TEST(junk_never_grows)
{
    static const char *const pieces[] = {"<",  ">", "(", ")",        "[abi:", "]",      "{", "}",
                                         "::", " ", "*", "operator", "f",     " const", "->"};
    char *(*const forms[])(const char *) = {short_name, name_without_parameters,
                                            name_without_templates, enclosing_scope};
    struct rng rng = {.state = 1};
    for (int round = 0; round < 20000; round++) {
        AUTO_VEC text_buffer junk = {0};
        for (int i = 0; i < round % 16; i++)
            text_append(&junk, pieces[rng_below(&rng, COUNT_OF(pieces))]);
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            AUTO_FREE char *result = forms[i](text_string(&junk));
            assert_true(strlen(result) <= junk.count);
        }
    }
}

// Rescanning or recursing at each bracket would not finish.
TEST(depth_is_no_obstacle)
{
    AUTO_VEC text_buffer name = {0};
    text_append_repeated(&name, "a<", 500000);
    check(short_name, text_string(&name), text_string(&name));
    text_append_repeated(&name, ">", 500000);
    check(short_name, text_string(&name), "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_all_but_their_path),
        cmocka_unit_test(other_names_stay_as_they_are),
        cmocka_unit_test(either_list_can_be_kept),
        cmocka_unit_test(scopes_are_classes_or_namespaces),
        cmocka_unit_test(junk_never_grows),
        cmocka_unit_test(depth_is_no_obstacle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
