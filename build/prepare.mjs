import { bundle, install } from './steps.mjs';

// Installing globally from a git URL runs this without the development packages.
install();
bundle();
