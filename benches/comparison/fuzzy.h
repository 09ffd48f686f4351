// The same rules as a Takagi-Sugeno system in fuzzylite: an input and an output for each field.
#pragma once

#include <fl/Headers.h>

#include "rules.h"

class Fuzzy {
    // `&` is a mean, which no T-norm gives. So each ramp is 1/n high, and the conjunction adds.
    struct Sum : fl::TNorm {
        std::string className() const override { return "Sum"; }
        fl::Complexity complexity() const override { return fl::Complexity(); }
        fl::scalar compute(fl::scalar a, fl::scalar b) const override { return a + b; }
        Sum* clone() const override { return new Sum; }
    };

    fl::Engine engine;

public:
    Fuzzy(const std::vector<Rule>& rules, size_t fields) {
        for (size_t field = 0; field < fields; field++) {
            engine.addInputVariable(new fl::InputVariable("x" + std::to_string(field), 0, 1));
            auto output = new fl::OutputVariable("d" + std::to_string(field), -1, 1);
            output->setDefuzzifier(new fl::WeightedAverage("TakagiSugeno"));
            output->setDefaultValue(0);
            engine.addOutputVariable(output);
        }
        auto block = new fl::RuleBlock;
        block->setConjunction(new Sum);
        block->setActivation(new fl::Threshold(">=", THRESHOLD));
        engine.addRuleBlock(block);

        int terms = 0;
        auto name = [&] { return "t" + std::to_string(terms++); };
        auto clause = [](fl::Variable* variable, fl::Term* term) {
            variable->addTerm(term);
            return variable->getName() + " is " + term->getName();
        };
        for (const Rule& rule : rules) {
            std::vector<std::string> tests, changes;
            for (auto [field, limit, direction] : rule.tests) {
                auto ramp = new fl::Ramp(name(), limit, limit + direction * REFERENCE, 1.0 / rule.tests.size());
                tests.push_back(clause(engine.getInputVariable(field), ramp));
            }
            for (auto [field, amount] : rule.changes)
                changes.push_back(clause(engine.getOutputVariable(field), new fl::Constant(name(), amount)));
            auto text = "if " + fl::Op::join(tests, " and ") + " then " + fl::Op::join(changes, " and ");
            block->addRule(fl::Rule::parse(text, &engine));
        }
    }

    void tick(Values& values) {
        for (size_t field = 0; field < values.size(); field++) engine.getInputVariable(field)->setValue(values[field]);
        engine.process();
        for (size_t field = 0; field < values.size(); field++) {
            const fl::OutputVariable* output = engine.getOutputVariable(field);
            float up = 0, down = 0;
            for (const fl::Activated& fired : output->fuzzyOutput()->terms())
                (fired.getTerm()->membership(0) > 0 ? up : down) += fired.getDegree();
            values[field] = settle(values[field], output->getValue(), up, down);
        }
    }
};
