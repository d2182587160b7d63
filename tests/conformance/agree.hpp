// Whether a registry signature agrees with NVIDIA's, as the compiler sees the two.
#include <type_traits>

template <class Own, class Theirs> struct agree {
    template <class T> static constexpr bool aggregate = std::is_class_v<T> || std::is_union_v<T>;

    static constexpr bool check()
    {
        if constexpr (std::is_same_v<Own, Theirs>)
            return true;
        else if constexpr (std::is_enum_v<Theirs>)
            return std::is_same_v<Own, int> && sizeof(Theirs) == sizeof(int);
        else if constexpr (aggregate<Own> && aggregate<Theirs>)
            return sizeof(Own) == sizeof(Theirs) && alignof(Own) == alignof(Theirs);
        else if constexpr (std::is_pointer_v<Own> && std::is_pointer_v<Theirs>) {
            using Target = std::remove_pointer_t<Theirs>;
            using Inner = std::remove_pointer_t<Target>;
            using Void = std::conditional_t<std::is_const_v<Target>, const void *, void *>;
            return std::is_same_v<Own, Void> && (aggregate<Inner> || std::is_enum_v<Inner>);
        } else
            return false;
    }
    static constexpr bool value = check();
};

template <class Result, class... Own, class TheirResult, class... Theirs>
struct agree<Result (*)(Own...), TheirResult (*)(Theirs...)> {
    static constexpr bool check()
    {
        if constexpr (sizeof...(Own) != sizeof...(Theirs))
            return false;
        else
            return agree<Result, TheirResult>::value && (agree<Own, Theirs>::value && ...);
    }
    static constexpr bool value = check();
};
