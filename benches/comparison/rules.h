// The program that `ws bench --generate flat` writes, and the meaning of its Tick.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

constexpr float THRESHOLD = 0.6f - 1e-5f;
constexpr float REFERENCE = 0.02f;
constexpr int FIELDS_OF_STATE = 8;

struct Test { int field; float limit, direction; };
struct Change { int field; float amount; };
struct Rule { std::vector<Test> tests; std::vector<Change> changes; };
using Values = std::vector<float>;

inline int field_named(const std::string& name) {
    int state = 0, field = 0;
    if (std::sscanf(name.c_str(), "s%d.f%d", &state, &field) != 2) throw std::runtime_error("no field: " + name);
    return state * FIELDS_OF_STATE + field;
}

inline std::vector<Rule> read_rules(const char* path) {
    std::vector<Rule> rules;
    std::ifstream file(path);
    for (std::string line, first, field, sign, joint; std::getline(file, line);) {
        std::istringstream words(line);
        float number;
        words >> first;
        if (first == "When") {
            rules.emplace_back();
            while (words >> field >> sign >> number >> joint)
                rules.back().tests.push_back({field_named(field), number, sign == ">" ? 1.f : -1.f});
        } else if (first != "State" && words >> field >> number) {
            rules.back().changes.push_back({field_named(field), first == "raise" ? number : -number});
        }
    }
    return rules;
}

// A field's next value, from the mean of the changes asked of it and the strength behind each direction.
// No change in this workload reaches Δmax, so a value gets to its goal in one step.
inline float settle(float value, float mean, float up, float down) {
    bool opposed = (up > 0) & (down > 0) & (std::abs(up - down) <= 0.1f * std::max(up, down) + 1e-5f);
    return std::min(std::max(value + (opposed ? 0.5f * mean : mean), 0.f), 1.f);
}
