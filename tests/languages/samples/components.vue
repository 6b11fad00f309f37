<template>
  <!-- <script>function hidden() {}</script> -->
  <button @click="save">It's {{ label }}</button>
</template>

<script>
import { store } from './store';

export default {
  data() {
    return { count: 0 };
  },
  computed: {
    label() {
      return this.describe(this.count);
    },
  },
  methods: {
    describe(count) {
      return `${count} items`;
    },
    save() {
      store(this.label);
    },
  },
};
</script>

<style>
button { color: red; }
</style>
