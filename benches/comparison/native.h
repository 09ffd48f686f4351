// A kernel for this one workload: columns that the compiler vectorises, and no branch that depends on a value.
#pragma once

#include <array>

#include "rules.h"

class Native {
    // The weighted amount, the strength upward and the strength downward.
    typedef float Sums __attribute__((vector_size(16)));
    struct Column { std::vector<int> fields; Values limits, slopes; };
    struct Push { int rule, field; float amount; };
    // The rules with one number of tests.
    struct Family { std::array<Column, 4> tests; std::vector<Push> pushes; };

    std::array<Family, 5> families;
    Values strengths;
    std::vector<Sums> sums;

    template <int TESTS> void evaluate(const float* __restrict values) {
        const Family& family = families[TESTS];
        float* __restrict strength = strengths.data();
        const size_t count = family.tests[0].fields.size();
#pragma GCC ivdep
        for (size_t rule = 0; rule < count; rule++) {
            float sum = 0;
            for (int test = 0; test < TESTS; test++) {
                const Column& column = family.tests[test];
                float degree = (values[column.fields[rule]] - column.limits[rule]) * column.slopes[rule];
                sum += std::min(std::max(degree, 0.f), 1.f);
            }
            strength[rule] = sum / TESTS >= THRESHOLD ? sum / TESTS : 0;
        }
        static const Sums directions[] = {{0, 0, 1, 0}, {0, 1, 0, 0}};
        for (const Push& push : family.pushes)
            sums[push.field] += strength[push.rule] * (Sums{push.amount} + directions[push.amount > 0]);
    }

public:
    Native(std::vector<Rule> rules, size_t fields) : strengths(rules.size()), sums(fields) {
        // In the order of their targets, the first test and the first change walk through memory.
        std::sort(rules.begin(), rules.end(), [](auto& a, auto& b) { return a.tests[0].field < b.tests[0].field; });
        for (const Rule& rule : rules) {
            Family& family = families.at(rule.tests.size());
            for (const Change& change : rule.changes)
                family.pushes.push_back({int(family.tests[0].fields.size()), change.field, change.amount});
            auto column = family.tests.begin();
            for (const Test& test : rule.tests) {
                column->fields.push_back(test.field);
                column->limits.push_back(test.limit);
                column++->slopes.push_back(test.direction / REFERENCE);
            }
        }
    }

    void tick(Values& values) {
        std::fill(sums.begin(), sums.end(), Sums{});
        evaluate<2>(values.data());
        evaluate<3>(values.data());
        evaluate<4>(values.data());
        const float* __restrict sum = reinterpret_cast<const float*>(sums.data());
        for (size_t field = 0; field < values.size(); field++, sum += 4)
            values[field] = settle(values[field], sum[0] / std::max(sum[1] + sum[2], 1e-30f), sum[1], sum[2]);
    }
};
